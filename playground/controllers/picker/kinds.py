"""What each picker offers besides files, and which files it lists."""

from collections.abc import Callable
from typing import NamedTuple

from playground.formats import catalogue
from playground.formats.agent_directory import POLICY_SUFFIXES, list_saved_agents
from playground.games.level import Level


class Choice(NamedTuple):
    spec: str  # as on the command line; a file's path is absolute
    label: str
    description: str = ""
    source: str = "built-in"
    is_directory: bool = False
    is_parent: bool = False  # of the listed directory


class PickerKind(NamedTuple):
    name: str  # the key of its recent choices
    title: str
    suffixes: tuple[str, ...]  # of the files that are listed before anything is typed
    list_choices: Callable[[Level | None], list[Choice]]  # given the current level, if any
    accepts_packs: bool = False


OPTIMAL_POLICY = Choice("optimal", "optimal", "The solver's policy. It needs an exact model.")
RANDOM_POLICY = Choice("random", "random", "Each legal action with equal probability.")
HUMAN_OPPONENT = Choice("human", "human", "A second person at this keyboard.")
SELF_OPPONENT = Choice("self", "self", "A copy of the agent itself plays the other side.")
WORST_CASE_OPPONENT = Choice(
    "worst-case", "worst-case", "It knows the policy's probabilities, and minimises its value."
)
MINIMAX_OPPONENTS = [  # for a board that is small enough to solve
    Choice("0.25", "25% random", "A perfect player that makes one move in four at random."),
    Choice("perfect", "perfect", "Minimax: it never makes a mistake."),
]
SEARCH_POLICIES = [  # for any two-player game, as the player or the opponent
    Choice(
        f"mcts:{count}",
        f"{label} (mcts:{count})",
        f"Monte Carlo tree search, with {count:,} simulations a move.",
    )
    for label, count in (("beginner", 50), ("club player", 1000), ("expert", 100_000))
]
LEVEL_DEPENDENT_SPECS = {
    choice.spec for choice in (OPTIMAL_POLICY, *MINIMAX_OPPONENTS, *SEARCH_POLICIES, HUMAN_OPPONENT)
} | {SELF_OPPONENT.spec, WORST_CASE_OPPONENT.spec}

_POLICY_SUFFIXES = (*POLICY_SUFFIXES, ".txt")
_LEVEL_SUFFIXES = (".toml", ".txt", ".map", ".lay", ".csv", ".json", ".sok", ".xsb")


def _list_agents(level: Level | None) -> list[Choice]:
    """Those that were trained on `level` come first."""
    level_id = None if level is None else level.id
    agents = sorted(list_saved_agents(), key=lambda agent: agent.level_id != level_id)
    return [Choice(str(agent.path), agent.name, agent.summary, "saved agent") for agent in agents]


def _list_policies(level: Level | None) -> list[Choice]:
    has_opponent = level is not None and level.opponent_name is not None
    optimal = [OPTIMAL_POLICY] if _may_have_model(level) else []
    return [
        *optimal,
        RANDOM_POLICY,
        *(SEARCH_POLICIES if has_opponent else []),
        *_list_agents(level),
    ]


def _list_opponents(level: Level | None) -> list[Choice]:
    minimax = MINIMAX_OPPONENTS if _may_have_model(level) else []
    return [RANDOM_POLICY, *SEARCH_POLICIES, *minimax, HUMAN_OPPONENT, *_list_agents(level)]


def _list_policy_opponents(level: Level | None) -> list[Choice]:
    choices = _list_opponents(level)
    worst_case = [WORST_CASE_OPPONENT] if _may_have_model(level) else []
    index = choices.index(HUMAN_OPPONENT)
    return [*choices[:index], *worst_case, SELF_OPPONENT, *choices[index:]]


def _list_training_opponents(level: Level | None) -> list[Choice]:
    return [SELF_OPPONENT, *(item for item in _list_opponents(level) if item != HUMAN_OPPONENT)]


def _may_have_model(level: Level | None) -> bool:
    """Return False only where that is known without enumerating the states."""
    return level is None or not level.world.is_model_ready or level.world.is_tabular


def _list_levels(level: Level | None) -> list[Choice]:
    """The built-in levels are so many that they are listed only once something is typed."""
    return [
        *(Choice(id, id, source="saved level") for id in catalogue.list_user_paths()),
        *(Choice(id, id, source=SEARCH_ONLY_SOURCE) for id in catalogue.list_built_in_paths()),
    ]


SEARCH_ONLY_SOURCE = "built-in level"
POLICY = PickerKind("policy", "Watch a policy", _POLICY_SUFFIXES, _list_policies)
OPPONENT = PickerKind("opponent", "Choose the opponent", _POLICY_SUFFIXES, _list_opponents)
POLICY_OPPONENT = OPPONENT._replace(list_choices=_list_policy_opponents)  # of a watched policy
TRAINING_OPPONENT = OPPONENT._replace(title="Train against", list_choices=_list_training_opponents)
AGENT = PickerKind("agent", "Watch a saved agent", (".npz", ".json", ".csv"), _list_agents)
RECORDING = PickerKind("recording", "Open a recording", (".json",), lambda level: [])
LEVEL = PickerKind(
    "level", "Open a level or a pack", (*_LEVEL_SUFFIXES, ".zip"), _list_levels, True
)
PACK_LEVEL = PickerKind("level", "Add a copy of a level", _LEVEL_SUFFIXES, _list_levels)
