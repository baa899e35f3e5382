"""What an environment does not declare: its actions' names, and whether an ending is a win."""

from collections.abc import Mapping
from typing import NamedTuple

from playground.games.imported.factory import Env
from playground.mdp.model import Ending

ARROW_KEYS = {
    "left": "left", "down": "down", "right": "right", "up": "up",
    "west": "left", "south": "down", "east": "right", "north": "up", "coast": "down",
}  # fmt: skip


class EnvMetadata(NamedTuple):
    actions: tuple[str, ...] = ()
    component_names: tuple[str, ...] = ()  # of an observation
    ending: Ending | None = None  # of every episode that terminates
    description: str = ""
    first_action_number: int = 0

    def classify_ending(self, reward: float, info: Mapping[str, object]) -> Ending:
        """Use `ending`, or else `info["is_success"]`, or else the sign of the last reward."""
        if self.ending is not None:
            return self.ending
        if "is_success" in info:
            return Ending.WIN if info["is_success"] else Ending.LOSS
        return Ending.WIN if reward > 0 else Ending.LOSS if reward < 0 else Ending.DRAW

    @property
    def controls(self) -> dict[str, int]:
        """Arrow keys for the actions that are directions, and digits for actions 0 to 9."""
        arrows = {ARROW_KEYS[name]: a for a, name in enumerate(self.actions) if name in ARROW_KEYS}
        numbered = enumerate(range(len(self.actions)), self.first_action_number)
        return arrows | {str(number): action for number, action in numbered if 0 <= number <= 9}


_BUILTIN_METADATA = {
    "FrozenLakeEnv": EnvMetadata(
        ("left", "down", "right", "up"),
        description="Cross the ice to the goal. A hole ends the episode.",
    ),
    "CliffWalkingEnv": EnvMetadata(
        ("up", "right", "down", "left"),
        ending=Ending.WIN,
        description="Walk to the flag. Each step costs 1; the cliff costs 100, and sends you back.",
    ),
    "TaxiEnv": EnvMetadata(
        ("south", "north", "east", "west", "pickup", "dropoff"),
        ending=Ending.WIN,
        description="Pick the passenger up, and drop them off at the flag for 20. Each step"
        " costs 1, and a pickup or dropoff in the wrong place costs 10.",
    ),
    "BlackjackEnv": EnvMetadata(
        ("stick", "hit"),
        ("your sum", "dealer shows", "usable ace"),
        description="Come closer to 21 than the dealer, without going over.",
    ),
    "CartPoleEnv": EnvMetadata(
        ("left", "right"),
        ("position", "velocity", "angle", "angular velocity"),
        Ending.LOSS,
        "Keep the pole up. Each step has reward +1.",
    ),
    "MountainCarEnv": EnvMetadata(
        ("left", "coast", "right"),
        ("position", "velocity"),
        Ending.WIN,
        "Rock the car until it climbs to position 0.5. Each step costs 1.",
    ),
    "AcrobotEnv": EnvMetadata(
        ("left", "coast", "right"),
        ("cos upper", "sin upper", "cos lower", "sin lower", "upper velocity", "lower velocity"),
        Ending.WIN,
        "Swing the tip of the chain above the line. Each step costs 1.",
    ),
    "LunarLander": EnvMetadata(
        ("coast", "left", "up", "right"),
        ("x", "y", "x velocity", "y velocity", "angle", "angular velocity", "left leg",
         "right leg"),
        description="Land between the flags. Each action but coast fires one engine.",
    ),
}  # fmt: skip


def get_builtin_class_name(env: Env) -> str:
    """Return the class name if `env` is unwrapped and part of Gymnasium, or else an empty one."""
    is_builtin = type(env).__module__.startswith("gymnasium.envs.") and env is env.unwrapped
    return type(env).__name__ if is_builtin and "tabular" not in type(env).__module__ else ""


def get_metadata(env: Env, action_count: int) -> EnvMetadata:
    metadata = _BUILTIN_METADATA.get(get_builtin_class_name(env), EnvMetadata())
    if len(metadata.actions) == action_count:
        return metadata
    # Names are matched without their hyphens, so "action -1" would be taken for "action 1".
    first = int(getattr(env.action_space, "start", 0))
    numbers = range(first, first + action_count)
    names = tuple(f"action {n}" if n >= 0 else f"action ({n})" for n in numbers)
    return EnvMetadata(names, first_action_number=first)
