"""User code as a non-blocking policy for the screens. It runs in a child process."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from playground.agents.policies import code
from playground.agents.policies.exact import extract_table
from playground.errors import InputError
from playground.formats.files import get_modification_stamp
from playground.formats.tables.table import Table
from playground.mdp.arrays import Floats
from playground.mdp.policy import Pending, Policy, Step
from playground.mdp.solution import ProgressCallback
from playground.mdp.world import World
from playground.usercode.child import Child, Request, post_progress
from playground.usercode.loading import CodeSource, list_loaded_files

POLL_TIMEOUT = 0.002  # seconds to wait for a response before raising Pending
HANG_TIMEOUT = 2.0  # seconds without a response, after which a new episode restarts the child
_NO_STATE = sentinel("_NO_STATE")

type Event = int | code.ObservedStep  # the seed of a new episode, or a step
type InputTuple = tuple[object, Sequence[bool], Mapping[str, object]]  # pickles faster than a class
type Description = tuple[Table | None, bool, bool]  # table, observes_steps, takes_info


class _PendingRequest(NamedTuple):
    state: object
    request: Request[Sequence[float]]
    start_time: float


class _Host:
    """The object in the child process."""

    def __init__(self, source: object, name: str, context: code.CodeContext) -> None:
        try:
            self.adapter = code.PolicyAdapter(source, name, context)
        finally:
            post_progress(list_loaded_files())  # an error may be fixed in any of these files

    def describe_code(self, exact_world: World | None) -> Description:
        adapter = self.adapter
        return extract_table(adapter, exact_world), adapter.observes_steps, adapter.takes_info

    def handle_request(self, events: list[Event], inputs: InputTuple | None) -> Sequence[float]:
        for event in events:
            if isinstance(event, tuple):
                self.adapter.observe_step(event)
            else:
                self.adapter.start_episode(event)
        return () if inputs is None else self.adapter.get_probabilities(code.PolicyInput(*inputs))


class IsolatedPolicy(Policy):
    """After an error, the child restarts at the next episode or when its file changes."""

    def __init__(
        self,
        source: object,
        name: str,
        world: World,
        context: code.CodeContext,
        exact: bool,
        build_policy: Callable[[Table], Policy],
    ) -> None:
        self.name, self.world = name, world
        self._source, self._context, self._is_exact = source, context, exact
        self._build_policy = build_policy
        paths = [source.path.absolute()] if isinstance(source, CodeSource) else []
        self._stamps: dict[Path, tuple[int, int] | None] = dict.fromkeys(paths)
        self._seed, self._unread_output = 0, ""
        self._start_child()

    def _start_child(self) -> None:
        self._stamps = {path: get_modification_stamp(path) for path in self._stamps}
        self._child = Child[list[str]](self.name, _Host, self._source, self.name, self._context)
        self._load_request: Request[Description] | None = self._child.submit_request(
            _Host.describe_code, self.world if self._is_exact else None
        )
        self._table_policy: Policy | None = None
        self._sends_steps = self._takes_info = True
        self._error: InputError | None = None
        # Events are batched with the next request, so that a step costs one round trip.
        self._events: list[Event] = [self._seed]
        self._pending: _PendingRequest | None = None

    def _restart_child(self) -> None:
        self._child.close()
        self._unread_output += self._child.read_output()
        self._start_child()

    def get_probabilities(self, state: object) -> Sequence[float]:
        if self._error is not None:
            raise self._error.with_traceback(None)
        try:
            if self._load_request is not None:
                self._poll_load_request(self._load_request, POLL_TIMEOUT)
            if self._table_policy is not None:
                return self._table_policy.get_probabilities(state)
            if self._pending is None or not _is_same_state(self._pending.state, state):
                # An imported environment's info may be large, or impossible to pickle.
                with_info = self._takes_info or not self.world.forwards_info
                inputs = code.PolicyInput.from_state(self.world, state, with_info)
                request = self._send_events(inputs[:])
                self._pending = _PendingRequest(state, request, time.monotonic())
            probabilities = self._child.poll_response(self._pending.request, POLL_TIMEOUT)
        except InputError as error:
            self._error = error
            raise
        self._pending = None
        return probabilities

    def wait_until_loaded(self, progress: ProgressCallback | None = None) -> Policy:
        """Block until the code has loaded. Return its table's policy if it has one, else `self`."""
        try:
            while self._load_request is not None:
                with suppress(Pending):
                    self._poll_load_request(self._load_request, 0.1)
                if progress:
                    progress(0)
        except BaseException:
            self.close()
            raise
        return self._table_policy or self

    def _poll_load_request(self, request: Request[Description], timeout: float) -> None:
        try:
            table, self._sends_steps, self._takes_info = self._child.poll_response(request, timeout)
        finally:
            for path in map(Path, self._child.latest_progress or ()):
                self._stamps.setdefault(path, get_modification_stamp(path))
        if table is not None:
            self._table_policy, self._sends_steps = self._build_policy(table), False
            self.notes = self._table_policy.notes
            self._child.close_and_drain()
        self._load_request = None

    def _send_events(self, inputs: InputTuple | None) -> Request[Sequence[float]]:
        events, self._events = self._events, []
        return self._child.submit_request(_Host.handle_request, events, inputs)

    def build_table(self) -> Floats | None:
        return None if self._table_policy is None else self._table_policy.build_table()

    def build_action_values(self) -> Floats | None:
        return None if self._table_policy is None else self._table_policy.build_action_values()

    def start_episode(self, seed: int) -> None:
        self._seed = seed
        if self._error is not None or self._is_hanging():
            self._restart_child()
            return
        if self._events and not isinstance(self._events[-1], tuple):
            self._events.pop()  # that episode had no steps
        self._events.append(seed)
        self._pending = None

    def _is_hanging(self) -> bool:
        if self._pending is None or time.monotonic() - self._pending.start_time < HANG_TIMEOUT:
            return False
        try:
            self._child.poll_response(self._pending.request, 0)  # the screen may have been paused
        except Pending, InputError:
            return True
        return False

    def observe_step(self, step: Step) -> None:
        if self._pending is not None:  # a human made this step, so the response is stale
            self._pending = self._pending._replace(state=_NO_STATE)
        if self._sends_steps and self._error is None:
            self._events.append(code.to_observed_step(self.world, step))
            if step.ending and self._load_request is None:  # there may be no further request
                self._send_events(None)

    def read_output(self) -> str:
        """Return what the code has printed since the last call."""
        output, self._unread_output = self._unread_output, ""
        return output + self._child.read_output()

    def reload_if_changed(self) -> bool:
        """Restart the child if one of its files has changed, and return whether one has."""
        stamps = self._stamps.items()
        # An editor may remove a file briefly while it saves.
        if all(get_modification_stamp(path) in (stamp, None) for path, stamp in stamps):
            return False
        self._restart_child()
        return True

    def close(self) -> None:
        self._child.close()


def _is_same_state(state: object, other: object) -> bool:
    """States are immutable, so identity suffices for those without ==, such as arrays."""
    return state is other or (isinstance(state, int | tuple) and state == other)
