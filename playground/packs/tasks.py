"""A level's task: conditions on a person's episode or on a learner's greedy policy."""

from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, to_builtins

from playground.errors import LevelError
from playground.games.keys import Flag, KeyPath, Probability, Reward, Text, format_key_path
from playground.text import format_number, format_percent
lazy from playground.games.level import Level
lazy from playground.mdp.coaching import grade
lazy from playground.mdp.episode import Episode
lazy from playground.mdp.model import Ending, Model
lazy from playground.mdp.policy import Step
lazy from playground.mdp.solution import Solution

_RELATIVE_TOLERANCE = 1e-9  # absorbs the rounding error of a sum of rewards
_TEXT_KEYS = ("text", "hint", "explanation")
_EPISODE_CONDITIONS = {"result", "min_return", "optimal_actions", "max_loss_probability"}


class Task(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """It is complete when all of its conditions hold."""

    text: Text
    hint: Text = ""  # shown after a failed attempt
    explanation: Text = ""  # shown on completion
    result: Annotated[
        Literal["win", "loss", "draw", "timeout"] | None,
        Meta(description='"win", "loss", "draw" or "timeout"'),
    ] = None
    min_return: Reward | None = None
    optimal_actions: Flag = False
    max_loss_probability: Probability | None = None  # of each action's immediate outcome
    episodes: Annotated[int, Meta(ge=1, le=100, description="a whole number from 1 to 100")] = 1
    adjustable: Annotated[
        tuple[str, ...], Meta(description='a list of level keys, such as ["gamma"]')
    ] = ()
    min_greedy_value: Reward | None = None  # of a learner, on the training screen

    @property
    def is_for_learner(self) -> bool:
        return self.min_greedy_value is not None

    @property
    def needs_model(self) -> bool:
        return self.optimal_actions or self.max_loss_probability is not None or self.is_for_learner

    def get_conditions(self) -> dict[str, object]:
        return {key: value for key, value in to_builtins(self).items() if key not in _TEXT_KEYS}

    def validate_conditions(self, key_path: KeyPath) -> Self:
        keys, subject = self.get_conditions().keys(), format_key_path(key_path)
        if self.is_for_learner and (unused_keys := keys & {*_EPISODE_CONDITIONS, "episodes"}):
            message = (
                f"{subject} has min_greedy_value, so {min(unused_keys)} is unused. Remove one."
            )
            raise LevelError(message, key_path)
        if not (self.is_for_learner or keys & _EPISODE_CONDITIONS):
            names = ", ".join(sorted(_EPISODE_CONDITIONS))
            message = f"{subject} has no condition. Add {names} or min_greedy_value."
            raise LevelError(message, key_path)
        return self

    def accepts_greedy_value(self, value: float) -> bool:
        return self.min_greedy_value is not None and _is_at_least(value, self.min_greedy_value)

    def find_step_failure(self, level: Level, step: Step, solution: Solution | None) -> str | None:
        """Return the condition that `step` violates. `solution` is needed if `needs_model`."""
        if solution is None:
            return None
        action = level.actions[step.action]
        if self.max_loss_probability is not None:
            probability = _compute_loss_probability(level.model, step)
            if not _is_at_least(self.max_loss_probability, probability):
                return f"{action} had a {format_percent(probability)} probability of a loss."
        if self.optimal_actions:
            result = grade(solution, step.state, step.action)
            if not (result.is_best or result.is_within_error):
                return f"{action} was not optimal; {level.actions[result.best[0]]} was."
        return None

    def find_ending_failure(self, episode: Episode) -> str | None:
        """Return the condition that the finished `episode` violates."""
        if self.result not in (None, episode.result):
            return f"The episode ended in a {episode.result}, not a {self.result}."
        actual, minimum = episode.discounted_return, self.min_return
        if minimum is not None and not _is_at_least(actual, minimum):
            return f"The return was {format_number(actual, 3)}, below {minimum:g}."
        return None


def _is_at_least(value: float, minimum: float) -> bool:
    return value >= minimum - _RELATIVE_TOLERANCE * abs(minimum)


def _compute_loss_probability(model: Model, step: Step[int]) -> float:
    outcomes = model.list_outcomes(step.state, step.action)
    return sum(outcome.probability or 0 for outcome in outcomes if outcome.ending == Ending.LOSS)
