"""What a run needs for self-play. The method itself is in games/tictactoe/self_play.py."""

from functools import cached_property

from playground.agents.learning.registry import BUILT_IN_LEARNERS, find_built_in_name
from playground.agents.learning.settings import Settings
from playground.agents.policies.parametric import ParametricPolicy, build_parametric_policy
from playground.agents.policies.table import GreedyPolicy
from playground.agents.policies.worst_case import build_tabulable_level, compute_worst_case_value
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.policy import Policy


def build_learner_level(level: Level, settings: Settings) -> Level:
    name = find_built_in_name(settings.learner)
    if name is not None and (kind := BUILT_IN_LEARNERS[name].kind) in ("bandit", "prediction"):
        raise InputError(
            f"{name} is a {kind} learner, so it cannot learn by self-play. Choose another learner,"
            " or another opponent."
        )
    return level.build_self_play_level()


def bind_policy(policy: Policy, level: Level) -> Policy:
    """Return a learner's policy on `level`, which is either side of the board that it learned."""
    if isinstance(policy, GreedyPolicy):
        return GreedyPolicy(level, policy.table_values, policy.name)
    if isinstance(policy, ParametricPolicy):
        return build_parametric_policy(policy.agent, level, policy.name)
    return policy


class WorstCaseEvaluator:
    """Evaluates policies on both sides of a board. It builds each side's model once."""

    def __init__(self, level: Level) -> None:
        self._levels: dict[str, Level] = {}  # by side
        if level.side_names is not None and level.world.is_tabular:
            levels = build_tabulable_level(level), level.swap_sides()
            self._levels = dict(sorted(zip(level.side_names, levels, strict=True), reverse=True))

    @cached_property
    def optimal_values(self) -> dict[str, float | None]:
        """By side, the minimax value: the highest worst-case value that a policy can have."""
        return {side: compute_worst_case_value(item, None) for side, item in self._levels.items()}

    def compute_values(self, policy: Policy) -> dict[str, float]:
        """The result is empty if the board or the policy has no table."""
        values = {}
        for side, level in self._levels.items():
            table = bind_policy(policy, level).build_table()
            if table is not None and (value := compute_worst_case_value(level, table)) is not None:
                values[side] = value
        return values
