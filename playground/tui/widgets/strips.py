"""The base of the widgets that are redrawn at every step."""

from collections.abc import Iterable, Sequence

from rich.segment import Segment
from rich.style import Style
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget


class _AcyclicStrip(Strip):
    """An undivided `Strip` caches itself, and then only the garbage collector can free it."""

    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class StripWidget(Widget):
    """Draws itself into lines, and repaints only those that have changed."""

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self.strips: list[Strip] = []
        self._drawn_size: Size | None = None
        self._awaits_render = False
        self._padded_strips: dict[int, Strip] = {}  # by row of the content, and filtered

    def draw_strips(self, size: Size, base: Style) -> list[Strip]:
        """Return at most one full-width strip per row. `base` is the default style."""
        raise NotImplementedError

    def redraw_strips(self) -> None:
        if not self.is_mounted or self._drawn_size != (size := self.size):
            self._drawn_size = None
            if not self._awaits_render:  # each refresh of a hidden widget would repeat the layout
                self._awaits_render = True
                self.refresh()
            return
        previous, self.strips = self.strips, self.draw_strips(size, self._base_style)
        changed_rows = [
            y
            for y in range(max(len(previous), len(self.strips)))
            if previous[y : y + 1] != self.strips[y : y + 1]
        ]
        for y in changed_rows:
            self._padded_strips.pop(y, None)
        if changed_rows:
            self.refresh(*(Region(0, y, size.width, 1) for y in changed_rows))

    def notify_style_update(self) -> None:
        self._drawn_size = None
        super().notify_style_update()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own version takes a quarter of a frame, so it is used only for a border."""
        self._awaits_render = False
        if self._drawn_size != (size := self.size):
            self._drawn_size, self._base_style = size, self.rich_style
            self.strips = self.draw_strips(size, self._base_style)
            self._padding, self._has_border = self.styles.padding, bool(self.styles.border)
            self._filters, self._background = self.get_line_filters(), self.background_colors[1]
            self._padded_strips.clear()
        if self._has_border or not size.area:
            return super().render_lines(crop)
        rows = crop.translate((0, -self._padding.top)).line_range
        return [self._get_padded_strip(y, size).crop(*crop.column_span) for y in rows]

    def _get_padded_strip(self, y: int, size: Size) -> Strip:
        if y not in self._padded_strips:
            base, (_, right, _, left) = self._base_style, self._padding
            strip = self.render_line(y) if 0 <= y < size.height else Strip([])
            content = strip.adjust_cell_length(size.width, base)
            segments = [Segment(" " * left, base), *content, Segment(" " * right, base)]
            segments = [segment for segment in segments if segment.text]
            for line_filter in self._filters:
                segments = line_filter.apply(segments, self._background)
            self._padded_strips[y] = _AcyclicStrip(segments, left + size.width + right)
        return self._padded_strips[y]

    def render_line(self, y: int) -> Strip:
        if y < len(self.strips):
            return self.strips[y]
        return Strip.blank(self.size.width, self._base_style)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """These lines hold no ANSI colours, so skip the filter that converts them."""
        filters = self.app.get_line_filters()
        return [entry for entry in filters if not isinstance(entry, ANSIToTruecolor)]
