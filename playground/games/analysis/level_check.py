"""The results of `check`: whether a level can be won, how probably, and by which path."""

from functools import cached_property

from playground.displayable import Displayable, Plottable, print_card
from playground.errors import InputError
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.mdp.arrays import Bools
from playground.mdp.horizon.solver import compute_max_win_probability
from playground.mdp.reachability import find_reachable_states, find_shortest_win_length
from playground.mdp.remarks import Remark
from playground.text import format_percent

JSON_FIELDS = ("states", "winnable", "shortest", "best_win_chance")


class LevelCheck(LevelAnalysis, Plottable):
    @property
    def states(self) -> int:
        return self.model.state_count

    @cached_property
    def reachable_mask(self) -> Bools:
        return find_reachable_states(self.model)

    @cached_property
    def shortest(self) -> int | None:
        """The fewest steps in which a win is possible."""
        return find_shortest_win_length(self.model)

    @property
    def winnable(self) -> bool | None:
        """None if no ending is a win."""
        return self.shortest is not None if self.level.world.has_win_ending else None

    @cached_property
    def best_win_chance(self) -> float | None:
        """The maximum probability of a win within the step limit. None if too slow to compute."""
        if not self.winnable:
            return 0.0
        return compute_max_win_probability(self.model, self.level.max_steps, options=self.options)

    def format_win_probability(self) -> str:
        probability = self.best_win_chance
        return "too slow to compute" if probability is None else format_percent(probability)

    @cached_property
    def remarks(self) -> list[Remark]:
        """The model's remarks, and then the game's diagnostics."""
        return super().remarks + self.level.list_diagnostics(self.reachable_mask, self.solution)

    def find_likeliest_route(self) -> list[tuple[int, int]]:
        """Return the optimal policy's (state, action) pairs along the most probable new states."""
        model, values = self.model, self.solution.values
        actions: dict[int, int] = {}
        state = int(model.start.argmax())
        while model.active_mask[state]:
            actions[state] = int(self.solution.policy[state])
            candidates = [
                (round(probability or 0, 9), values[next_state], next_state)
                for next_state, *_, probability in model.list_outcomes(state, actions[state])
                if next_state not in actions
            ]
            if not candidates:
                break
            state = max(candidates)[-1]
        return list(actions.items())

    def as_json(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in JSON_FIELDS}
        return fields | {"remarks": self.format_remarks()}


class PackCheck(dict[str, LevelCheck | InputError], Displayable):
    """By level id. A level that cannot be checked has its error."""

    _repr_pretty_ = print_card
