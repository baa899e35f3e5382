"""The two themes, and the roles that text can have. A role has one colour on every screen."""

from functools import lru_cache

from rich.color import Color
from rich.style import Style
from textual.theme import Theme

from playground.render import colours
from playground.render.colours import DEFAULT, Colour


def _create_theme(name: str, foreground: str, background: str, surface: str, panel: str) -> Theme:
    return Theme(
        name=name,
        dark=name == "dark",
        foreground=foreground,
        background=background,
        surface=surface,
        panel=panel,
        primary=colours.to_hex(colours.AGENT),
        accent=colours.to_hex(colours.AGENT),
        success=colours.to_hex(colours.GOOD),
        error=colours.to_hex(colours.BAD),
        warning=colours.to_hex(colours.STOCHASTIC),
    )


THEMES = (
    _create_theme("dark", "#dfe5f0", "#0f131b", "#181e2b", "#252d40"),
    _create_theme("light", "#1d2433", "#fbfcfe", "#edf1f7", "#dbe2ee"),
)

# Each role's colour on a dark and on a light background.
_ROLE_COLOURS = {
    "dim": (0x8691A3, 0x5F6B80),
    "good": (0x4FD18B, 0x17804A),
    "bad": (0xFF7B72, 0xC4352D),
    "warning": (0xF2B84B, 0x9A6400),
    "agent": (0x6CB2FF, 0x1765C1),
    "key": (0x6CB2FF, 0x1765C1),
}
_BOLD_ROLES = ("strong", "key", "selected")


@lru_cache(8192)
def get_cell_style(foreground: Colour, background: Colour, base: Style) -> Style:
    return Style(
        color=base.color if foreground == DEFAULT else _to_rich_colour(foreground),
        bgcolor=base.bgcolor if background == DEFAULT else _to_rich_colour(background),
    )


@lru_cache(256)
def get_role_style(role: str, base: Style, is_dark: bool) -> Style:
    """Roles: dim, good, bad, warning, agent, key, strong and selected. "good strong" is both."""
    roles = role.split()
    role_colours = (_ROLE_COLOURS[name] for name in roles if name in _ROLE_COLOURS)
    dark_colour, light_colour = next(role_colours, (DEFAULT, DEFAULT))
    is_bold, is_reversed = any(name in _BOLD_ROLES for name in roles), "selected" in roles
    attributes = Style(bold=is_bold or None, reverse=is_reversed or None)
    return get_cell_style(dark_colour if is_dark else light_colour, DEFAULT, base) + attributes


def _to_rich_colour(colour: Colour) -> Color:
    return Color.from_rgb(colour >> 16, colour >> 8 & 0xFF, colour & 0xFF)
