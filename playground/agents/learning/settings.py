"""How a setting is declared and parsed, and the values that configure one run."""

import math
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, NamedTuple, cast, get_args

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from playground import limits
from playground.errors import LevelError
from playground.games.keys import read_value
from playground.mdp.arrays import Floats

MAX_STEP_COUNT = limits.TRAINING_STEPS
DEFAULT_LEARNER = "q-learning"
_GROUPED_NUMBER = re.compile(r"\d{1,3}(,\d{3})+")
_SUFFIXED_NUMBER = re.compile(r"([\d.]+) ?([km])", re.IGNORECASE)


class Schedule(NamedTuple):
    """A hyperparameter that goes from `first` to `last` as `fraction` goes from 0 to 1."""

    first: float
    last: float

    def interpolate_geometric[T: (float, Floats)](self, fraction: T) -> T:
        return self.first * (self.last / self.first) ** fraction

    def interpolate_quadratic[T: (float, Floats)](self, fraction: T) -> T:
        """Unlike a geometric decay, this can reach 0."""
        return self.last + (self.first - self.last) * (1 - fraction) ** 2

    def __str__(self) -> str:
        return f"{self.first:g}" if self.first == self.last else f"{self.first:g}:{self.last:g}"


class SampleAverage(Schedule):
    """The step size 1/n, where n counts the updates of one estimate."""

    def __str__(self) -> str:
        return "1/n"


SAMPLE_AVERAGE = SampleAverage(1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Setting[T]:
    """The one declaration of a setting, which the command, the form and the sweep read."""

    name: str
    value_type: object  # an Annotated type whose Meta has the bounds and their description
    metavar: str
    help: str
    _: KW_ONLY
    default: T | None = None  # used unless the learner chooses a value for the level
    extra_flag: str | None = None  # an option flag besides --NAME
    alternative: str | None = None  # the name of a setting that excludes this one
    starts_new_run: bool = False  # it cannot change during a run
    is_parameter: bool = False  # it has no flag, and is set by `--param NAME=VALUE` or `params=`

    @property
    def key_path(self) -> tuple[str, ...]:
        """Its location among the keywords of `train`."""
        return ("params", self.name) if self.is_parameter else (self.name,)

    @property
    def flags(self) -> list[str]:
        return [*filter(None, [self.extra_flag]), f"--{self.name.replace('_', '-')}"]

    @property
    def label(self) -> str:
        """Its name in messages."""
        return f"{self.name} ({self.extra_flag})" if self.extra_flag else self.name

    def parse_value(self, value: object) -> T:
        """Validate a value or its text. A LevelError has `name` as its key path."""
        # In a list, a comma separates values and does not group digits.
        is_number = get_args(self.value_type)[:1] in ((int,), (float,))
        value = _expand_number(value) if is_number else value
        try:
            return read_value(self.value_type, value, (self.name,))
        except LevelError as error:
            if self.extra_flag is None:
                raise
            raise LevelError(f"{self.extra_flag}: {error}", error.key_path) from None


class ScheduleSetting(Setting[Schedule]):
    """It takes a number, a pair (first, last) or the text FIRST:LAST. `value_type` is one end's."""

    def parse_value(self, value: object) -> Schedule:
        ends = value.split(":") if isinstance(value, str) else value
        if not isinstance(ends, list | tuple) or len(ends) not in (1, 2):
            ends = [value]
        return Schedule(*(read_value(self.value_type, ends[i], (self.name,)) for i in (0, -1)))


class StepSizeSetting(ScheduleSetting):
    """It also takes the text 1/n."""

    def parse_value(self, value: object) -> Schedule:
        is_text = isinstance(value, str | SampleAverage)
        if is_text and str(value).replace(" ", "").lower() == str(SAMPLE_AVERAGE):
            return SAMPLE_AVERAGE
        return super().parse_value(value)


def build_integer_type(minimum: int, maximum: int) -> object:
    description = f"a whole number from {minimum} to {maximum:,}"
    return Annotated[int, Meta(ge=minimum, le=maximum, description=description)]


STEPS = Setting[int](
    "steps",
    build_integer_type(1, MAX_STEP_COUNT),
    "N",
    "The length of the run, such as 50k or 2M.",
    alternative="episodes",
    starts_new_run=True,
)
EPISODES = Setting[int](
    "episodes",
    STEPS.value_type,
    "N",
    "The length of the run, in place of steps.",
    alternative="steps",
    starts_new_run=True,
)
SEED = Setting[int](
    "seed", build_integer_type(0, 2**63 - 1), "N", "The random seed.", starts_new_run=True
)


class Settings(Struct, kw_only=True, frozen=True):
    """None leaves a setting to the learner, which chooses a default for the level."""

    learner: object = DEFAULT_LEARNER  # a built-in name, FILE.py[:NAME], a function or a class
    steps: int | None = None
    episodes: int | None = None
    seed: int | None = None
    learner_values: frozendict[str, object] = field(default_factory=frozendict)  # by Setting.name
    params: frozendict[str, object] = field(default_factory=frozendict)  # see `parse_params`

    def __getattr__(self, name: str) -> object:
        """Each of `learner_values` is also an attribute, such as `settings.alpha`."""
        if name not in self.learner_values:
            raise AttributeError(f"Training has no setting {name}.")
        return self.learner_values[name]

    @property
    def learner_name(self) -> str:
        name = getattr(self.learner, "__name__", type(self.learner).__name__)
        return self.learner if isinstance(self.learner, str) else name

    def get_value[T](self, setting: Setting[T]) -> T | None:
        if setting.is_parameter:
            return cast(T | None, self.params.get(setting.name))
        return getattr(self, setting.name, None)

    def with_value(self, setting: Setting[object], value: object) -> Settings:
        if setting.is_parameter:
            return replace(self, params=self.params | {setting.name: value})
        if setting.name in self.__struct_fields__:
            return replace(self, **{setting.name: value})
        return replace(self, learner_values=self.learner_values | {setting.name: value})

    def with_defaults(self, defaults: Mapping[Setting[object], object]) -> Settings:
        """Fill in each setting that is unset, unless its alternative is set."""
        settings = self
        for setting, value in defaults.items():
            alternative = setting.alternative and getattr(settings, setting.alternative, None)
            if value is not None and settings.get_value(setting) is None and alternative is None:
                settings = settings.with_value(setting, value)
        return settings


def require_resumed_value(settings: Settings, setting: Setting[object], saved: object) -> None:
    """Raise LevelError if `setting` is given, and differs from the resumed agent's `saved`."""
    if (value := settings.get_value(setting)) not in (None, saved):
        message = f"{setting.name} is {value}, but the resumed agent has {saved}. Leave it out."
        raise LevelError(message, setting.key_path[:1])


def serialize_settings(settings: Settings) -> dict[str, object]:
    """Return the settings that are set, as JSON values that `read_settings` accepts."""
    length = {"steps": settings.steps, "episodes": settings.episodes}
    values = {"learner": settings.learner_name, **length, **settings.learner_values}
    values |= {"params": settings.params or None, "seed": settings.seed}
    return {name: _serialize_value(value) for name, value in values.items() if value is not None}


def _serialize_value(value: object) -> object:
    """A user's class may be given any object, of which only the name or the text is kept."""
    if isinstance(value, Mapping):
        return {str(name): _serialize_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple) and not isinstance(value, Schedule):
        return list(map(_serialize_value, value))
    is_json = isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else str(getattr(value, "__name__", value))


def _expand_number(value: object) -> object:
    """Rewrite 1,000,000 and 1M in a form that `read_value` parses."""
    if isinstance(value, str) and _GROUPED_NUMBER.fullmatch(value.strip()):
        return value.replace(",", "")
    if isinstance(value, str) and (match := _SUFFIXED_NUMBER.fullmatch(value.strip())):
        return f"{match[1]}e{3 if match[2] in 'kK' else 6}"
    return value
