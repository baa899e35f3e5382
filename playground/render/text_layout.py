"""Clipping and padding of text, and scrolling of lists."""

from pathlib import PurePath

from rich.cells import cell_len, set_cell_size


def clip_text(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"


def clip_player_name(name: str, width: int) -> str:
    """Clip a policy's name. An absolute or overlong path is reduced to its file name."""
    path = PurePath(name)
    is_reduced = path.is_absolute() or cell_len(name) > width
    return clip_text(path.name if is_reduced and path.name else name, width)


def pad_text(text: str, width: int) -> str:
    return set_cell_size(clip_text(text, width), max(width, 0))


def get_visible_range(focused_index: int, length: int, max_count: int) -> range:
    """Return at most `max_count` indices of a list, centred on `focused_index` if possible."""
    first = max(0, min(focused_index - max_count // 2, length - max_count))
    return range(first, min(first + max(max_count, 0), length))
