"""A tournament's entrant on one side. Its code runs in its own process, under a timeout."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from playground.agents.policies.isolated import IsolatedPolicy
from playground.agents.policies.loader import find_user_code, load_policy
from playground.agents.policies.opponents import is_named_opponent
from playground.agents.policies.options import PolicySpec
from playground.errors import InputError
from playground.experiments.evaluation.worker import EvaluationSettings, check_response_time
from playground.games.level import Level
from playground.games.tictactoe.minimax import build_minimax_table
from playground.games.tictactoe.players import MINIMAX_REFUSAL, TabulatedPolicy
from playground.games.tictactoe.side import Side
from playground.games.tictactoe.states import NumberedSpace, State
from playground.mdp.arrays import Floats
from playground.mdp.policy import Pending, Policy, Step


class PlayerError(Exception):
    """`error` ends the tournament of the entrant with `index`, and of no other."""

    def __init__(self, index: int, error: InputError) -> None:
        super().__init__(index, error)
        self.index, self.error = index, error.copy()


class Player(Policy[State]):
    """It blocks instead of raising `Pending`, and raises each failure as a `PlayerError`."""

    def __init__(
        self,
        index: int,
        name: str,
        settings: EvaluationSettings,
        on_output: Callable[[str, str], None],
    ) -> None:
        self.index, self.name, self._settings, self._on_output = index, name, settings, on_output
        self._process: IsolatedPolicy | None = None

    def load_policy(self, spec: PolicySpec, level: Level) -> None:
        with self._attribute_errors():
            if is_named_opponent(spec, "optimal") or is_named_opponent(spec, "perfect"):
                self._policy = _build_minimax_policy(level, self.name)
            else:
                is_code, options = find_user_code(spec) is not None, self._settings.policy_options
                self._policy = load_policy(spec, level, isolated=is_code, **options)
            if isinstance(self._policy, IsolatedPolicy):
                self._process, start_time = self._policy, time.monotonic()
                self._policy = self._process.wait_until_loaded(
                    lambda _: self._check_time(start_time, is_loading=True)
                )
        self.notes = self._policy.notes

    @cached_property
    def table(self) -> Floats | None:
        with self._attribute_errors():
            return self._policy.build_table()

    def get_probabilities(self, state: State) -> Sequence[float]:
        start_time = time.monotonic()
        with self._attribute_errors():
            while True:
                try:
                    return self._policy.get_probabilities(state)
                except Pending:
                    self._check_time(start_time, is_loading=False)

    def start_episode(self, seed: int) -> None:
        with self._attribute_errors():
            self._policy.start_episode(seed)

    def observe_step(self, step: Step[State]) -> None:
        with self._attribute_errors():
            self._policy.observe_step(step)

    @property
    def observes_steps(self) -> bool:
        return self._policy.observes_steps

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
            if output := self._process.read_output():
                self._on_output(self.name, output)

    def _check_time(self, start_time: float, is_loading: bool) -> None:
        elapsed = time.monotonic() - start_time
        check_response_time(self.name, elapsed, self._settings.timeout, is_loading)

    @contextmanager
    def _attribute_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise PlayerError(self.index, error) from None


def _build_minimax_policy(level: Level, name: str) -> Policy[State]:
    """With no fixed opponent, optimal play is minimax."""
    assert isinstance(level.world, Side)
    if not isinstance(space := level.world.space, NumberedSpace):
        raise InputError(f"{name} {MINIMAX_REFUSAL}.")
    return TabulatedPolicy(build_minimax_table(space, 0.0), name)
