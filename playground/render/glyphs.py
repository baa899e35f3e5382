"""The substitutes that `--ascii` uses. Each has its glyph's width, so layouts do not change."""

lazy from rich.cells import cell_len

_GLYPHS_BY_SUBSTITUTE = {
    "<": "←◀‹≤«⇐", ">": "→▶›≥»▸⇒", "^": "↑▲⇑", "v": "↓▼▾⇓", "/": "↙↗╱", "\\": "↘↖╲",
    "-": "─━═╌–—−↔▔☆", "|": "│┃║▏▎▍▌▊▋▉▐▕↕", "+": "┌┐└┘├┤┬┴┼╭╮╰╯┏┓┗┛╔╗╚╝╋┣┫┳┻✛±✓", "#": "█▓▒▀▄■▇▆",
    "=": "▅▄≡", "_": "▁▂▃", ":": "░", "~": "≈", ".": "·…∙", "x": "×✗╳", "*": "★•●◆", "o": "○◇",
    "g": "γ", "a": "α", "e": "ε", "l": "λ", "p": "π", "t": "τ", "d": "δΔ♦", "0": "₀",
    "s": "♠", "h": "♥", "c": "♣",
    "'": "′’‘", '"': "“”", " ": "\u00a0\u2800",
}  # fmt: skip
_TRANSLATION = {
    ord(glyph): text for text, glyphs in _GLYPHS_BY_SUBSTITUTE.items() for glyph in glyphs
}
_TRANSLATION |= dict.fromkeys(range(0x2801, 0x2900), ".")  # Braille dots, which plots use


def to_ascii(text: str) -> str:
    if text.isascii():
        return text
    text = text.replace(" ± ", "+/-").replace(" Σ ", "sum")  # same width, and clearer
    return "".join(c if c.isascii() else "?" * cell_len(c) for c in text.translate(_TRANSLATION))
