"""Values to draw over a board. Each game decides where on its board a state's values go."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
lazy from numpy.typing import NDArray

from playground.mdp.arrays import Bools, Floats
from playground.render.canvas import Pixels
from playground.render.colours import mix_colours
from playground.text import format_number

SUBOPTIMAL_LEGEND = "! suboptimal"
_SHADE_COUNT = 32  # on each side of zero
_LEVELS = np.linspace(-1, 1, 2 * _SHADE_COUNT + 1)
_COLOUR_MAP = mix_colours(0x2B3A4F, np.where(_LEVELS > 0, 0x5FE0A0, 0xF0705A), np.abs(_LEVELS))


@dataclass(frozen=True, eq=False)
class Overlay:
    """Arrays are indexed by the model's state or, without a model, by observation index."""

    values: Floats | None = None  # [state], drawn as a heat map
    q: Floats | None = None  # [state, action], for boards whose cells are actions
    best_action_mask: Bools | None = None  # [state, action]: the actions that get an arrow
    shows_action_values: bool = False  # draw all of `q` instead of `values`
    visible_mask: Bools | None = None  # other states are blank, and do not affect the colour scale
    flagged_mask: Bools | None = None  # states to highlight
    scale: float = 0.0  # a lower bound on the magnitude that gets the strongest colour
    title: str = ""  # the source and the quantity, such as "optimal V*". With none, no legend shows
    legend: str = ""  # explains the marks, such as `SUBOPTIMAL_LEGEND`
    probabilities: Floats | None = None  # [state, action]: pi, drawn in place of `values` and `q`
    flagged_action_mask: Bools | None = None  # [state, action]: the actions to highlight
    is_cost: bool = False  # higher values are worse, and so are red
    is_error: bool = False  # `values` are worse the further they are from 0, on either side
    reference_values: Floats | None = None  # [state]: true values, if `values` are drawn as bars
    state_rows: Mapping[Hashable, int] = frozendict()  # in a world whose states have no indices

    def flag_suboptimal_actions(self, action_mask: Bools) -> Overlay:
        """Return a copy that highlights the actions of `action_mask`, and their states."""
        return replace(
            self,
            flagged_mask=action_mask.any(axis=1),
            flagged_action_mask=action_mask,
            legend=SUBOPTIMAL_LEGEND,
        )

    @property
    def has_content(self) -> bool:
        """Whether it has values or best actions. An empty overlay only reveals the true state."""
        return self.values is not None or self.best_action_mask is not None

    def restrict_to_visible(self, state_mask: Bools) -> Bools:
        return state_mask if self.visible_mask is None else state_mask & self.visible_mask

    def is_visible(self, state: int) -> bool:
        return self.visible_mask is None or bool(self.visible_mask[state])

    def is_flagged(self, state: int) -> bool:
        return self.flagged_mask is not None and bool(self.flagged_mask[state])

    @property
    def action_weights(self) -> Floats | Bools | None:
        """[state, action]: the policy's probabilities or, without them, its best actions."""
        return self.best_action_mask if self.probabilities is None else self.probabilities

    def map_arrays(self, transform: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """Return a copy in which `transform` has replaced each array, such as with a slice."""
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        arrays: dict[str, Any] = {
            name: transform(value) for name, value in values if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def format_action(self, state: int, action: int, width: int) -> str:
        """Return the mark of `action`, and its Q-value or probability in `width` characters."""
        is_chosen = self.best_action_mask is not None and self.best_action_mask[state, action]
        is_flagged = (
            self.flagged_action_mask is not None and self.flagged_action_mask[state, action]
        )
        mark = "!" if is_flagged else "★" if is_chosen else ""
        if self.q is not None:
            return mark + format_to_width(float(self.q[state, action]), width)
        if self.probabilities is not None:
            return mark + format_probability(float(self.probabilities[state, action]))
        return mark

    def compute_heat_colours(self, values: Floats | float) -> Pixels:
        """Return green above zero and red below. The scale spans `value_range`."""
        weakest, strongest = self._magnitude_range
        with np.errstate(invalid="ignore", over="ignore"):
            strengths = np.clip((np.abs(values) - weakest) / (strongest - weakest), 0, 1)
        levels = np.nan_to_num(np.sign(values) * (-strengths if self.is_cost else strengths))
        return _COLOUR_MAP[np.rint((levels + 1) * _SHADE_COUNT).astype(np.intp)]

    @cached_property
    def value_range(self) -> tuple[float, float] | None:
        """The minimum and the maximum of the finite, visible values, if there are any."""
        values = self.q if self.values is None else self.values
        if values is None:
            return None
        values = values if self.visible_mask is None else values[self.visible_mask]
        values = values[np.isfinite(values)]
        return (float(values.min()), float(values.max())) if values.size else None

    @cached_property
    def _magnitude_range(self) -> tuple[float, float]:
        """The magnitudes that get the weakest and the strongest colour."""
        minimum, maximum = self.value_range or (0.0, 0.0)
        strongest = max(-minimum, maximum, self.scale) or 1.0
        weakest = 0.0 if self.scale else max(minimum, -maximum, 0.0)
        # A range as narrow as the solver's error would show that error as contrast.
        return (weakest if weakest < strongest * (1 - 1e-4) else 0.0), strongest


def format_probability(probability: float) -> str:
    """Return a whole percentage, or "" for 0."""
    return "" if not probability else "<1%" if probability < 0.005 else f"{probability:.0%}"


@lru_cache(8192)
def format_to_width(value: float, width: int) -> str:
    """Format `value` in at most `width` characters, or return "" if no accurate form fits."""
    if np.isnan(value):
        return "?"
    scientific = f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    if value == 0 or np.isinf(value):
        forms = [format_number(value, 0)]
    elif abs(value) < 0.005:
        forms = [scientific, "~0"]
    else:
        precisions = (2, 1) if abs(value) < 0.95 else (2, 1, 0) if abs(value) < 10 else (1, 0)
        forms = [f"{value:.{precision}f}" for precision in precisions]
        forms = [form.replace("0.", ".", abs(float(form)) < 1) for form in forms if float(form)]
        forms += [scientific] if abs(value) >= 1000 else ["~0"] if abs(value) < 0.05 else []
    return next((form for form in forms if len(form) <= width), "")
