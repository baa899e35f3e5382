"""The parameters that several neural learners take. Each learner has its own defaults."""

from typing import Annotated

from msgspec import Meta

from playground import limits
from playground.agents.learning.settings import Setting, build_integer_type
from playground.agents.networks.network import Activation
from playground.errors import LevelError
from playground.games.keys import describe_key_type, read_value
from playground.text import quote_value

MAX_LAYER_COUNT, MAX_LAYER_SIZE = 8, 4096

NonNegative = Annotated[float, Meta(ge=0, le=1e6, description="a number from 0 to 1e6")]
Positive = Annotated[float, Meta(gt=0, le=1e6, description="above 0 and at most 1e6")]
Interval = build_integer_type(1, limits.TRAINING_STEPS)
SampleCount = build_integer_type(1, limits.BATCH_SAMPLES)
LayerSizes = Annotated[
    tuple[Annotated[int, Meta(ge=1, le=MAX_LAYER_SIZE)], ...],
    Meta(
        max_length=MAX_LAYER_COUNT,
        description=f"at most {MAX_LAYER_COUNT} sizes from 1 to {MAX_LAYER_SIZE:,}, such as 64x64,"
        " or none for no hidden layer",
    ),
]


class LayerSizesSetting(Setting[tuple[int, ...]]):
    """It takes a list, one number, or text such as 64x64, 64,64 or none."""

    def parse_value(self, value: object) -> tuple[int, ...]:
        text = str(value).lower().strip("[]() ").replace("x", " ").replace(",", " ")
        try:
            sizes = [] if text == "none" else list(map(int, text.split()))
            return read_value(self.value_type, sizes, (self.name,))
        except ValueError:
            expected = describe_key_type(self.value_type)
            message = f"{self.name} is {quote_value(value)}, but must be {expected}."
            raise LevelError(message, (self.name,)) from None


def declare_parameter[T](name: str, value_type: object, help_text: str) -> Setting[T]:
    return Setting(name, value_type, "", help_text, is_parameter=True, starts_new_run=True)


HIDDEN_SIZES = LayerSizesSetting(
    "hidden_sizes", LayerSizes, "", "The size of each hidden layer.", is_parameter=True
)
ACTIVATION: Setting[Activation] = declare_parameter(
    "activation",
    Annotated[Activation.__value__, Meta(description="tanh or relu")],
    "The hidden layers' activation function.",
)
MAX_GRADIENT_NORM: Setting[float] = declare_parameter(
    "max_gradient_norm", Positive, "A longer gradient is scaled down to this norm."
)
CHECKPOINTS: Setting[int] = declare_parameter(
    "checkpoints",
    build_integer_type(1, 100),
    "How many checkpoints are kept. The one that tests best is the result.",
)
BATCH_SIZE: Setting[int] = declare_parameter(
    "batch_size", SampleCount, "The transitions in one gradient step."
)
ROLLOUT_STEPS: Setting[int] = declare_parameter(
    "rollout_steps", SampleCount, "The steps that are collected for one update."
)
ENTROPY_WEIGHT: Setting[float] = declare_parameter(
    "entropy_weight", NonNegative, "The weight of the bonus for keeping the policy random."
)
