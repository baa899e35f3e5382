"""A state, an action and a reward as text, for the side panels."""

from collections.abc import Hashable

from playground.games.level import Level
from playground.mdp.policy import Step
from playground.text import format_signed
from playground.tui.lines import Line, Span, get_sign_role


def format_observation_index(level: Level, state: Hashable) -> str:
    return str(level.world.get_observation_index(state)) if level.world.is_tabular else ""


def format_state(level: Level, state: Hashable, shows_true_state: bool = False) -> Line:
    """Format the observation index and the description. An index of real numbers is a bin."""
    look, world, index = level.look, level.world, format_observation_index(level, state)
    is_revealed = shows_true_state and world.hidden_information
    description = look.describe(state) if is_revealed else look.describe_observation(state)
    if index and world.observation_bounds is not None and not level.observations_are_states:
        index = f"bin {index}"
    return [(index, "strong"), f"  {description}"] if index else [description]


def format_action(level: Level, step: Step) -> Span:
    return level.look.narrate(step), "warning" if level.look.has_slipped(step) else ""


def format_reward(reward: float) -> Span:
    return format_signed(reward), f"{get_sign_role(reward)} strong"
