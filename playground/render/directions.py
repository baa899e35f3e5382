"""Arrow directions as (row, column) offsets."""

HEADINGS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
ARROWS = {
    (0, -1): "←", (1, 0): "↓", (0, 1): "→", (-1, 0): "↑", (1, -1): "↙", (1, 1): "↘", (-1, 1): "↗",
    (-1, -1): "↖", (0, 0): "•",
}  # fmt: skip
ARROWS_BY_NAME = {name: ARROWS[heading] for name, heading in HEADINGS.items()}


def get_arrow_offset(arrow: str) -> int:
    """Return 1 for right and down, which select the next item, and -1 for left and up."""
    return sum(HEADINGS[arrow])
