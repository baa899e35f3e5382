"""The settings that have an option flag. They are here so that a command imports no algorithm."""

from playground import limits
from playground.agents.learning.hyperparameters import TABULAR_SETTINGS
from playground.agents.learning.settings import Setting, build_integer_type
from playground.games.keys import Probability

TRACE_DECAY = Setting(
    "trace_decay",
    Probability,
    "L",
    "Lambda: the decay of eligibility traces (0.8 by default), or of the advantage estimate.",
    default=0.8,
    extra_flag="--lambda",
)
PLANNING = Setting(
    "planning",
    build_integer_type(0, limits.PLANNING_STEPS),
    "N",
    "Planning updates per step, for dyna-q: 5 by default.",
    default=5,
)
OPTION_SETTINGS = *TABULAR_SETTINGS, TRACE_DECAY, PLANNING
