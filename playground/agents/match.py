"""The sessions of one level, stepped in lockstep: one for a human, or one per policy."""

from collections.abc import Callable, Generator
from contextlib import contextmanager

from playground.agents.player_config import PendingOptimalPolicy, PlayerConfig
from playground.agents.provisional import WaitingPolicy, create_provisional_sessions
from playground.agents.session import Session
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.mdp.policy import DeterministicPolicy, Policy
lazy from playground.agents.policies.isolated import IsolatedPolicy
lazy from playground.mdp.solution import Solution


class Match:
    """Never blocks on a policy. A policy's error is stored in `error_message`, and not raised."""

    def __init__(
        self, level: Level, config: PlayerConfig, seed: int, on_episode_end: Callable[[], None]
    ) -> None:
        """`on_episode_end` is called for the episodes of the primary session only."""
        self.base_level = level  # without the opponent of `config`
        self._on_episode_end = on_episode_end
        provisional_sessions = create_provisional_sessions(level, config, seed)
        # A provisional match is replaced once the model of `base_level` is ready.
        self.is_provisional = bool(provisional_sessions)
        self.sessions = provisional_sessions or config.create_sessions(level, seed)
        self.primary_session = self.sessions[0]
        self.error_message: str | None = None  # stops the match until the step is retried
        # Called after each step, also a repeated one, and at the start of each later episode.
        self.on_change: Callable[[Session], None] = lambda session: None
        self.revision = 0  # incremented at every visible change
        self._pending_sessions: list[Session] = []  # these have not made the current step
        self._rewound_step_count: int | None = None

    @property
    def is_over(self) -> bool:
        return all(session.displayed_episode.is_over for session in self.sessions)

    @property
    def is_rewound(self) -> bool:
        """Whether an earlier step is displayed. Stepping then repeats the steps already made."""
        return self._rewound_step_count is not None

    @property
    def displayed_step_count(self) -> int:
        return max(session.displayed_episode.step_count for session in self.sessions)

    @property
    def awaits_restart(self) -> bool:
        """Whether a human opponent has yet to start the next episode, after seeing the result."""
        return self.is_over and self.primary_session.has_human_opponent

    @property
    def is_step_pending(self) -> bool:
        """Whether a step, or an opponent's opening move, still awaits an action."""
        is_intermediate = self.primary_session.intermediate_state is not None
        return (bool(self._pending_sessions) or is_intermediate) and not self.is_rewound

    @property
    def awaited_policy(self) -> Policy | None:
        """The policy that the pending step waits for, unless it is a human."""
        session = self._pending_sessions[0] if self._pending_sessions else self.primary_session
        if not self.is_step_pending or self.error_message or session.awaited_human:
            return None
        is_reply = session.intermediate_state is not None
        return session.level.acting_opponent if is_reply else session.player

    @property
    def policies(self) -> list[Policy]:
        pairs = ((session.policy, session.level.acting_opponent) for session in self.sessions)
        return [policy for pair in pairs for policy in pair if policy is not None]

    @property
    def isolated_policies(self) -> list[IsolatedPolicy]:
        return [policy for policy in self.policies if isinstance(policy, IsolatedPolicy)]

    def start_step(self) -> None:
        """Step every unfinished session or, if all have finished, start their next episodes."""
        if self._rewound_step_count is not None:
            self.seek_step(step_count := self._rewound_step_count + 1)
            for session in self.sessions:
                if session.displayed_episode.step_count == step_count:
                    self.on_change(session)
            return
        if self.is_over:
            self.start_next_episode()
        else:
            self.error_message = None
            unfinished = (session for session in self.sessions if not session.episode.is_over)
            self._pending_sessions = list(unfinished)
        self.poll_step()

    def poll_step(self) -> None:
        """Complete the pending step in each session whose action is ready."""
        if self.is_step_pending and not self._pending_sessions:
            self._pending_sessions = [self.primary_session]
        for session in list(self._pending_sessions):
            with self.capture_errors():
                previous_state = session.intermediate_state
                if session.try_step() is None and session.intermediate_state == previous_state:
                    continue
                self.revision += 1
                if session.intermediate_state is None:
                    self._pending_sessions.remove(session)
                    self.on_change(session)
                if session is self.primary_session and session.episode.is_over:
                    self._on_episode_end()

    def seek_step(self, step_count: int) -> None:
        """Display the episodes after `step_count` steps. No policy is called or rewound."""
        step_count = max(step_count, 0)
        for session in self.sessions:
            is_earlier = step_count < session.episode.step_count
            session.snapshot = session.episode.build_snapshot(step_count) if is_earlier else None
        is_rewound = any(session.snapshot for session in self.sessions)
        self._rewound_step_count = step_count if is_rewound else None
        self.revision += 1

    def start_next_episode(self, start_state: int | None = None) -> None:
        self._reset_step_state()
        for session in self.sessions:
            with self.capture_errors():
                session.start_next_episode(start_state)
                self.on_change(session)

    def continue_match(self, provisional: Match) -> None:
        """Take over the episodes of a provisional match, in which states had no numbers."""
        for session, previous in zip(self.sessions, provisional.sessions, strict=True):
            if not isinstance(previous.policy, WaitingPolicy):
                session.continue_session(previous)
        if provisional.is_rewound:
            self.seek_step(provisional.displayed_step_count)
        elif self.primary_session.human.pending_action is not None:
            self.start_step()

    def undo_step(self) -> None:
        """While a move awaits its reply, undo only that move."""
        session, self._pending_sessions = self.primary_session, []
        session.undo_steps(1 if session.episode.unanswered_action is None else 0)
        self.revision += 1

    def retry_episode(self, episode: Episode, step_count: int) -> None:
        self.primary_session.retry_episode(episode, step_count)
        self._reset_step_state()

    def switch_player(self) -> None:
        """Swap the human and the policy, which is the optimal one if the session has none."""
        session = self.primary_session
        if session.snapshot is not None:  # the human continues from the displayed step
            session.undo_steps(session.episode.step_count - session.snapshot.step_count)
            self._rewound_step_count = None
        if session.policy is None:
            session.policy = PendingOptimalPolicy()
        session.is_manual, session.is_assisted = not session.is_manual, True
        self.error_message, self._pending_sessions = None, []

    def resolve_optimal_policies(self, solution: Solution) -> None:
        for session in self.sessions:
            if isinstance(session.policy, PendingOptimalPolicy):
                session.policy = DeterministicPolicy(solution.policy, len(session.level.actions))

    def close(self) -> None:
        for policy in self.isolated_policies:
            policy.close()

    @contextmanager
    def capture_errors(self) -> Generator[None]:
        try:
            yield
        except InputError as error:
            self.error_message = str(error)
            self.revision += 1

    def _reset_step_state(self) -> None:
        self.error_message, self._pending_sessions, self._rewound_step_count = None, [], None
        self.revision += 1
