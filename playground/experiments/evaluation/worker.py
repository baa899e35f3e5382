"""A child process that evaluates one policy, on one level after another."""

import time
from dataclasses import dataclass

from playground.agents.policies.loader import get_policy_name, load_policy
from playground.agents.policies.opponents import apply_opponent
from playground.agents.policies.options import PolicyOptions
from playground.agents.policies.table import TablePolicy
from playground.errors import InputError
from playground.experiments.evaluation.simulation import Simulation, SimulationStatistics
from playground.formats.tables.table import TableKind
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Pending
from playground.usercode.child import Child, post_progress

DEFAULT_TIMEOUT = 10  # seconds for one action
LOAD_TIMEOUT_FACTOR = 3  # times the timeout of one action
POLL_TIMEOUT = 0.003  # seconds

type WorkerResult = SimulationStatistics | tuple[Floats, TableKind, tuple[str, ...]]


@dataclass(frozen=True)
class EvaluationSettings:
    """Shared by all policies, which therefore get common random numbers."""

    seed: int
    episodes: int | None
    opponent: str | None
    policy_options: PolicyOptions
    timeout: float = DEFAULT_TIMEOUT
    level_timeout: float | None = None  # seconds for all the episodes of one level
    start_state: int | None = None


class PolicyWorker:
    """Policies never share a process, because any of them may change its global state."""

    def __init__(self, spec: str) -> None:
        self.spec, self.name = spec, get_policy_name(spec)
        # A float as progress is the fraction of the states that are tabulated.
        self.child = Child[SimulationStatistics | float](self.name, _PolicyHost)

    def start_level(self, level: Level, settings: EvaluationSettings) -> None:
        child, self._settings = self.child, settings
        self._request = child.submit_request(
            _PolicyHost.evaluate_policy, level, self.spec, settings
        )
        child.latest_progress = None
        child.last_message_time = self._start_time = time.monotonic()

    def poll_result(self, limits_loading: bool) -> WorkerResult | InputError | None:
        """Return None while it runs. An error is raised, not returned, if the process must end."""
        try:
            return self.child.poll_response(self._request, POLL_TIMEOUT)
        except Pending:
            self._check_timeouts(limits_loading)
            return None

    @property
    def completed_fraction(self) -> float:
        progress = self.child.latest_progress or 0.0
        return (
            progress.completed_fraction if isinstance(progress, SimulationStatistics) else progress
        )

    def _check_timeouts(self, limits_loading: bool) -> None:
        is_loading, settings, now = (
            self.child.latest_progress is None,
            self._settings,
            time.monotonic(),
        )
        if limits_loading or not is_loading:
            elapsed = now - self.child.last_message_time
            check_response_time(self.name, elapsed, settings.timeout, is_loading)
        if settings.level_timeout is not None and now - self._start_time > settings.level_timeout:
            raise InputError(
                f"{self.name} had not finished the level after {settings.level_timeout:g} seconds."
                " Lower --episodes, or raise --timeout."
            )


def check_response_time(name: str, elapsed: float, timeout: float, is_loading: bool) -> None:
    """Raise InputError if code has been silent for too long. `timeout` is that of one action."""
    timeout *= LOAD_TIMEOUT_FACTOR if is_loading else 1
    if elapsed > timeout:
        raise InputError(
            f"{name} {'had not loaded' if is_loading else 'returned no action'} after"
            f" {timeout:g} seconds. Look for an infinite loop, or raise --timeout."
        )


class _PolicyHost:
    """The object in a worker's process."""

    _next_post_time = 0.0

    def evaluate_policy(
        self, level: Level, spec: str, settings: EvaluationSettings
    ) -> WorkerResult | InputError:
        """The policy's file is executed again for each level."""
        options = settings.policy_options
        try:
            level = apply_opponent(level, settings.opponent, **options)
            policy = load_policy(spec, level, progress=self._post_fraction, **options)
            if isinstance(policy, TablePolicy) and level.world.model is not None:
                return policy.table_values, policy.table_kind, policy.notes
            post_progress(0.0)
            simulation = Simulation(level, policy, settings.seed, post_progress)
            return simulation.run_episodes(settings.episodes)
        except InputError as error:
            return error.copy()

    def _post_fraction(self, fraction: float) -> None:
        if time.monotonic() > self._next_post_time:
            self._next_post_time = time.monotonic() + 0.1
            post_progress(fraction)
