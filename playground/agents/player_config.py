"""Who plays. It is separate from the level, so the same players can start on a changed level."""

from collections.abc import Sequence

from playground.agents.session import Session
from playground.errors import InputError
from playground.formats.files import parse_path
from playground.games.level import Level
from playground.mdp.policy import DeterministicPolicy, HumanPolicy, Pending, Policy
lazy from playground.agents.policies.loader import find_user_code, load_policy
lazy from playground.agents.policies.opponents import (
    SELF,
    apply_opponent,
    is_built_in_opponent,
    is_named_opponent,
)
lazy from playground.agents.policies.options import OpponentSpec, PolicyOptions, PolicySpec
lazy from playground.agents.policies.worst_case import (
    WORST_CASE,
    apply_worst_case_opponent,
    load_tabulated_policy,
)
lazy from playground.mdp.solution import ProgressCallback

MAX_POLICY_COUNT = 3  # side by side on one screen


class PendingOptimalPolicy(Policy[int]):
    """The placeholder for `optimal` until the solver has finished."""

    name = "optimal"

    def get_probabilities(self, state: int) -> Sequence[float]:
        raise Pending


class PlayerConfig:
    def __init__(
        self,
        policies: Sequence[PolicySpec | None] = (),
        opponent: OpponentSpec | None = None,
        policy_options: PolicyOptions | None = None,
        start_state: int | None = None,
    ) -> None:
        """A policy of None selects the default one. With no `policies`, a human plays."""
        self.policies, self.opponent, self.start_state = policies, opponent, start_state
        self.policy_options: PolicyOptions = policy_options or {}
        self._prepared_levels: dict[Level, Level] = {}  # with the opponent, by the base level
        self._preloaded_sessions: dict[tuple[Level, int], list[Session]] = {}  # by level and seed

    def prepare_models(self, level: Level, progress: ProgressCallback) -> None:
        """Do the slow part of `create_sessions`, so that a screen can run it in a job."""
        level.world.prepare_model(progress)
        if is_built_in_opponent(self.opponent):
            self._prepared_levels = {level: apply_opponent(level, self.opponent)}
            self._prepared_levels[level].world.prepare_model(progress)

    def preload_tables(self, level: Level, seed: int) -> None:
        """Read the players' files for the next `create_sessions`, so that a job can do it.

        Code is left out: it loads in a subprocess, which a cancelled job would not close.
        """
        specs = [*self.policies, self.opponent]
        has_file = any(isinstance(spec, str) and parse_path(spec).is_file() for spec in specs)
        if has_file and level.world.is_model_ready and not any(map(find_user_code, specs)):
            self._preloaded_sessions[level, seed] = self.create_sessions(level, seed)

    def create_sessions(self, level: Level, seed: int) -> list[Session]:
        """Return one session per policy. They share `seed`, so they use common random numbers."""
        if sessions := self._preloaded_sessions.pop((level, seed), None):
            return sessions
        if not self.policies:
            return [Session(self._configure_level(level), None, seed)]
        if len(self.policies) > MAX_POLICY_COUNT:
            raise InputError(
                f"At most {MAX_POLICY_COUNT} policies fit side by side. Rank more with evaluate."
            )
        if is_named_opponent(self.opponent, WORST_CASE):
            return [self._create_worst_case_session(level, spec, seed) for spec in self.policies]
        levels = [self._configure_level(level, spec) for spec in self.policies]
        if len(levels) > 1 and isinstance(levels[0].opponent, HumanPolicy):
            raise InputError("--opponent human plays on one board. Give one --policy.")
        return [
            Session(session_level, self._load_policy(spec, session_level), seed)
            for spec, session_level in zip(self.policies, levels, strict=True)
        ]

    def with_worst_case_opponent(self, sessions: Sequence[Session]) -> PlayerConfig:
        """`optimal` stays the policy of `sessions`, since it depends on the replaced opponent."""
        policies = list(self.policies)
        for index, session in enumerate(sessions):
            if self.opponent is not None and isinstance(session.policy, DeterministicPolicy):
                policies[index] = session.policy
        return PlayerConfig(policies, WORST_CASE, self.policy_options, self.start_state)

    def _create_worst_case_session(
        self, level: Level, spec: PolicySpec | None, seed: int
    ) -> Session:
        policy = load_tabulated_policy(
            "optimal" if spec is None else spec, level, **self.policy_options
        )
        level = apply_worst_case_opponent(level, policy).with_start_state(self.start_state)
        return Session(level, policy, seed)

    def _configure_level(self, level: Level, policy: PolicySpec | None = None) -> Level:
        if level in self._prepared_levels:
            level = self._prepared_levels[level]
        elif (opponent := self.opponent) is not None:
            if self.policies and is_named_opponent(opponent, SELF):
                opponent = get_default_policy(level) if policy is None else policy
            level = apply_opponent(level, opponent, isolated=True, **self.policy_options)
        return level.with_background_opponent().with_start_state(self.start_state)

    def _load_policy(self, spec: PolicySpec | None, level: Level) -> Policy:
        has_model = level.world.model is not None
        spec = get_default_policy(level) if spec is None else spec
        if has_model and isinstance(spec, str) and spec == "optimal":
            return PendingOptimalPolicy()
        return load_policy(spec, level, isolated=True, **self.policy_options)


def get_default_policy(level: Level) -> str:
    if level.opponent_name is not None:
        return "optimal" if level.world.is_tabular else "mcts"
    return "random" if level.world.model is None else "optimal"
