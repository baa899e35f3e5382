"""The settings that many learners share."""

from typing import Annotated, NamedTuple

from msgspec import Meta

from playground import limits
from playground.agents.learning.settings import (
    SAMPLE_AVERAGE,
    Schedule,
    ScheduleSetting,
    Setting,
    Settings,
    StepSizeSetting,
    build_integer_type,
)
from playground.errors import LevelError
from playground.games.keys import Reward
from playground.mdp.arrays import Ints
from playground.mdp.jit import jitable

_OR_DECAY = "or two such for a decay, as in 0.5:0.01"

ALPHA = StepSizeSetting(
    "alpha",
    Annotated[float, Meta(gt=0, le=1, description=f"above 0 and at most 1, {_OR_DECAY}, or 1/n")],
    "A[:B]",
    "The step size: constant (0.1), decaying (0.5:0.01), or 1/n for the sample average.",
    default=Schedule(0.1, 0.1),
)
EPSILON = ScheduleSetting(
    "epsilon",
    Annotated[float, Meta(ge=0, le=1, description=f"a number from 0 to 1, {_OR_DECAY}")],
    "A[:B]",
    "The probability of a random action, such as 0.1 or 1:0.",
    default=Schedule(0.1, 0.1),
    alternative="temperature",
)
TEMPERATURE = ScheduleSetting(
    "temperature",
    Annotated[float, Meta(ge=1e-12, le=limits.REWARD, description=f"above 0, {_OR_DECAY}")],
    "A[:B]",
    "Explore by softmax, in place of epsilon.",
    default=Schedule(1.0, 1.0),
    alternative="epsilon",
)
INITIAL_Q = Setting(
    "initial_q",
    Reward,
    "Q",
    "The initial action value. A high one is optimistic.",
    default=0.0,
    starts_new_run=True,
)
INITIAL_VALUE = Setting[float](
    "initial_value", Reward, "V", "The first estimate.", is_parameter=True
)
LOOKAHEAD = Setting(
    "n",
    build_integer_type(1, limits.LOOKAHEAD_STEPS),
    "N",
    "The number of rewards in an n-step return.",
    default=4,
    starts_new_run=True,
    is_parameter=True,
)
TABULAR_SETTINGS = ALPHA, EPSILON, TEMPERATURE, INITIAL_Q


def reject_initial_values(settings: Settings) -> None:
    """Raise LevelError if an initial value is set for a run that resumes from a saved table."""
    for setting in (INITIAL_Q, INITIAL_VALUE):
        if settings.get_value(setting) is not None:
            message = (
                f"{setting.name} is not used when training resumes from a table. Leave it out."
            )
            raise LevelError(message, setting.key_path[:1])


class Hyperparameters(NamedTuple):
    """Their values at one point of a run. One that is not set is 0."""

    alpha: float
    gamma: float
    epsilon: float
    temperature: float
    is_sample_average: bool = False  # each estimate has its own step size: see `get_step_size`

    @classmethod
    def from_settings(cls, settings: Settings, gamma: float, fraction: float) -> Hyperparameters:
        alpha, epsilon, temperature = map(settings.get_value, (ALPHA, EPSILON, TEMPERATURE))
        return cls(
            alpha.interpolate_geometric(fraction) if alpha else 0.0,
            gamma,
            epsilon.interpolate_quadratic(fraction) if epsilon else 0.0,
            temperature.interpolate_geometric(fraction) if temperature else 0.0,
            alpha == SAMPLE_AVERAGE,
        )


@jitable
def get_step_size(params: Hyperparameters, update_counts: Ints, state: int, action: int) -> float:
    """Return alpha for one update. With 1/n, this counts the update in `update_counts`."""
    if not params.is_sample_average:
        return params.alpha
    update_counts[state, action] += 1
    return 1 / update_counts[state, action]
