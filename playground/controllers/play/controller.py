"""Playing and watching. A human is one more policy, so one controller does both."""

import time

from playground.agents.match import Match
from playground.agents.player_config import PlayerConfig
from playground.controllers.overlays import OverlayKind
from playground.controllers.pace import TICK_INTERVAL, Pace
from playground.controllers.play.analyzer import Analyzer
from playground.controllers.play.debugger import Debugger
from playground.controllers.play.overlays import OverlayController
from playground.controllers.play.preview import ActionPreview
from playground.controllers.play.progression import Progression
from playground.controllers.play.reloader import Reloader
from playground.controllers.play.scorekeeper import Scorekeeper
from playground.controllers.play.search import SearchMonitor
from playground.controllers.protocol import ControllerHost
from playground.controllers.task_tracker import TaskTracker
from playground.errors import InputError
from playground.formats.level_loader import load
from playground.games.level import Level
from playground.mdp.episode import Episode, generate_seed
from playground.mdp.policy import Policy
from playground.render.overlay import Overlay
from playground.render.scene import Scene
lazy from playground.controllers.model_loader import ModelLoader
lazy from playground.games.analysis.level_analysis import LevelAnalysis
lazy from playground.mdp.coaching import list_optimal_actions

MIN_FRAME_INTERVAL = 1 / 20  # seconds; faster steps share a frame
SLOW_POLICY_DELAY = 1.0  # seconds without a step, after which the awaited policy is named


class PlayController:
    def __init__(
        self, host: ControllerHost, level: Level, config: PlayerConfig, seed: int | None = None
    ) -> None:
        self._host, self.config = host, config
        self.seed = generate_seed() if seed is None else seed
        self._progression = Progression(level.changes, config, self.seed)
        self.pace = Pace(is_running=bool(config.policies))
        self.overlays, self.debugger = OverlayController(host), Debugger(self.pace)
        self.is_coach_enabled = False
        self._is_pointer_visible = True  # False after an action by number key or mouse
        self._reloader = Reloader(host, level, self.change_level)
        self._start_match(level)

    def _start_match(self, level: Level) -> None:
        self.match = Match(level, self.config, self.seed, lambda: self.scores.finish_episode())
        self.session = self.match.primary_session
        self.level = self.session.level
        is_provisional = self.match.is_provisional
        loader = (
            ModelLoader(self._host, level, self._switch_to_model, self.config)
            if is_provisional
            else None
        )
        self.analyzer = Analyzer(self._host, self.level, self._apply_analysis, loader=loader)
        self.scores = Scorekeeper(self._host, self.session, self.analyzer)
        self.task_tracker = TaskTracker(self._host, self.level)
        self.overlays.attach_match(self.match, self.analyzer)
        self.debugger.attach_match(self.match, self.analyzer)
        self.preview = ActionPreview(self.session)
        self.search = SearchMonitor(self.match, self.pace)
        self.shows_hint = False
        # The action that Enter plays, in a game whose arrows select an action.
        self.pointer = self.level.find_legal_pointer(None, self.session.displayed_state)
        self._drawn_revision, self._draw_time = 0, 0.0

    @property
    def episode(self) -> Episode:
        return self.session.episode

    @property
    def is_side_by_side(self) -> bool:
        return len(self.match.sessions) > 1

    @property
    def error_message(self) -> str | None:
        return self.match.error_message or self._reloader.error_message

    @property
    def next_level_id(self) -> str | None:
        return None if self.config.policies else self.task_tracker.next_level_id

    @property
    def slow_policy(self) -> Policy | None:
        """The awaited policy, once it has delayed its step noticeably."""
        is_delayed = time.monotonic() - self._draw_time > SLOW_POLICY_DELAY
        return self.match.awaited_policy if is_delayed else None

    # Output

    def get_overlay(self, session_index: int = 0) -> Overlay | None:
        return self.overlays.overlays[session_index]

    def build_scene(self, session_index: int) -> Scene:
        session, overlay = self.match.sessions[session_index], self.get_overlay(session_index)
        pointer = self._get_hinted_action()
        if pointer is None and self._is_pointer_visible and self.session.awaited_human:
            pointer = self.pointer
        if session.intermediate_state is not None and session.snapshot is None:
            scene = self.level.look.scene(session.intermediate_state, None, overlay, pointer)
            return self.search.annotate_scene(scene, session)
        scene = self.level.look.build_episode_scene(session.displayed_episode, overlay, pointer)
        scene.badges = self.preview.build_badges()
        if not session.is_manual and (overlay or not self.level.world.hidden_information):
            self.debugger.mark_breakpoints(scene, self.level)
        return self.search.annotate_scene(scene, session)

    def get_latest_episode(self) -> tuple[Episode, str]:
        """Return the latest episode that has a step, and the names of its players."""
        finished = self.scores.finished_episode
        if finished is not None and not self.episode.history:
            return finished, self.scores.player_names
        return self.episode, self.session.player_names

    def _get_hinted_action(self) -> int | None:
        analysis = self.analyzer.analysis
        if not self.shows_hint or analysis is None or self.episode.is_over:
            return self.search.hint.best_action if self.search.hint else None
        return list_optimal_actions(analysis.solution, self.episode.state)[0]

    def _redraw_all(self, animate: bool = False) -> None:
        self.search.poll_searches(self.shows_hint)
        if self.pointer is not None:
            if (action := self._get_hinted_action()) is not None:
                self.pointer = action
            self.preview.select_action(self.pointer)
        self._host.redraw_all(animate)

    def _draw_steps(self) -> None:
        has_stepped = self.match.revision != self._drawn_revision
        self._drawn_revision, self._draw_time = self.match.revision, time.monotonic()
        self.pointer = self.level.find_legal_pointer(self.pointer, self.session.displayed_state)
        self._redraw_all(animate=has_stepped)

    # Stepping

    def advance_until(self, deadline: float) -> bool:
        match = self.match
        # Busy-wait only for a subprocess, which responds quickly, and not for the solver.
        should_spin = self.pace.speed > 1 / TICK_INTERVAL and not self.analyzer.solve_job.is_running
        while not match.error_message and time.monotonic() < deadline:
            if match.is_step_pending:
                match.poll_step()
                if match.is_step_pending and not (should_spin and match.awaited_policy):
                    break
            elif (
                not match.awaits_restart
                and self.pace.is_due()
                and not self.debugger.is_waiting
                and self.session.prepare_timed_step()
            ):
                match.start_step()
                self.pace.record_step(match.is_over)
            else:
                break
        if match.revision == self._drawn_revision:
            if self.search.poll_searches(self.shows_hint):
                self._redraw_all()
            is_busy = self.pace.is_running or match.awaited_policy or self.search.is_hint_pending
            return not match.error_message and bool(is_busy)
        if time.monotonic() - self._draw_time >= MIN_FRAME_INTERVAL:
            self._draw_steps()
        return True

    def toggle_pause(self) -> None:
        """After a policy's error, always run, which retries the step."""
        step_duration = self.level.look.step_duration
        if self.session.is_manual and step_duration is not None and not self.pace.is_running:
            self.pace.speed = 1 / step_duration
        self.pace.is_running = not self.pace.is_running or bool(self.match.error_message)
        self.match.error_message = None

    def step_once(self) -> None:
        self.pace.is_running = False
        self.match.start_step()
        self._draw_steps()

    def step_back(self) -> None:
        self.pace.is_running = False
        if step_count := self.match.displayed_step_count:
            self.match.seek_step(step_count - 1)
        else:
            self._host.show_notification("This is the episode's start. E lists the earlier ones.")
        self._drawn_revision = self.match.revision  # a step is not animated backwards
        self._draw_steps()

    def submit_action(self, action: int, from_pointer: bool = False) -> None:
        session, human = self.session, self.session.awaited_human
        self._is_pointer_visible = from_pointer
        if human is None:
            if not (session.is_manual or session.has_human_opponent or self.is_side_by_side):
                self._host.show_notification("Tab takes the controls.")
        elif not self.level.world.get_action_mask(session.displayed_state)[action]:
            name = self.level.actions[action].capitalize()
            self._host.show_notification(f"{name} cannot be played here.")
        elif self.preview.is_active and self.preview.selected_action != action:
            self.preview.select_action(action)
            self.pointer = None if self.pointer is None else action
            self._is_pointer_visible = True
            self._redraw_all()
        elif self.pace.is_running and session.is_manual and self.episode.history:
            human.pending_action = action  # in real time, the timer makes the step
        else:
            human.pending_action, self.shows_hint = action, False
            self.pointer = None if self.pointer is None else action
            self.match.start_step()
            self.pace.record_step()
            self._draw_steps()

    def move_pointer(self, arrow: str) -> None:
        if self.session.awaited_human is not None:
            state = self.session.displayed_state
            self.pointer = self.level.look.move_pointer(self.pointer, arrow, state)
            self.shows_hint, self._is_pointer_visible = False, True
            self._redraw_all()

    def restart_episode(self, start_state: int | None = None) -> None:
        self.shows_hint = False
        self.match.start_next_episode(start_state)
        self.session.human.pending_action = None
        self.session.is_assisted |= self.is_coach_enabled or self.overlays.is_assistance
        self.session.is_assisted |= self.preview.is_assistance
        self._draw_steps()

    def switch_player(self) -> None:
        if self.match.is_rewound and self.scores.finished_episode is self.episode:
            self.scores.finished_episode = None
        self.match.switch_player()
        if self.analyzer.analysis is not None:
            self.match.resolve_optimal_policies(self.analyzer.analysis.solution)
        self.overlays.rebuild_overlays()
        self.pace.is_running = not self.session.is_manual
        self._draw_steps()

    # Assistance

    def mark_assisted(self) -> None:
        self.session.is_assisted |= not self.episode.is_over

    def undo_step(self) -> None:
        if self.episode.history or self.episode.unanswered_action is not None:
            if self.scores.finished_episode is self.episode:
                self.scores.finished_episode = None
            self.match.undo_step()
            self._draw_steps()

    def retry_from(self, episode: Episode, step_count: int) -> None:
        self.match.retry_episode(episode, step_count)
        self.overlays.rebuild_overlays()
        self.pace.is_running = self.shows_hint = False
        self._draw_steps()

    def toggle_preview(self) -> None:
        self.preview.is_enabled = not self.preview.is_enabled
        if self.preview.is_assistance:
            self.mark_assisted()
        self._redraw_all()

    def toggle_coach(self) -> None:
        self.is_coach_enabled = not self.is_coach_enabled
        self.mark_assisted()
        self._redraw_all()

    def show_hint(self) -> None:
        self.shows_hint = True
        self.mark_assisted()
        self._redraw_all()

    def toggle_overlay(self, kind: OverlayKind) -> None:
        self.overlays.toggle_kind(kind)
        self._draw_overlay()

    def _draw_overlay(self) -> None:
        if self.overlays.is_assistance:
            self.mark_assisted()
        self._redraw_all()

    def _apply_analysis(self, analysis: LevelAnalysis) -> None:
        self.match.resolve_optimal_policies(analysis.solution)
        self.overlays.rebuild_overlays()
        self._draw_overlay()
        self.analyzer.start_return_job()
        self.scores.save_record()  # the episode may have ended before it could earn stars

    # Changing the level

    def change_level(self, level: Level) -> None:
        """Restart with the same players. If that raises `InputError`, nothing has changed."""
        previous_match, previous_id = self.match, self.level.id
        self.search.cancel_searches()
        self._start_match(level)
        previous_match.close()
        self._host.job_runner.cancel_all()
        if level.id != previous_id:
            self.overlays.kind, self.is_coach_enabled = None, False
        if level.path != self._reloader.level.path:
            self._reloader.watch_level(level)
        self.session.is_assisted |= self.is_coach_enabled
        self.pace.is_running &= not self.session.is_manual  # or it would continue in real time
        self.analyzer.start_solver()
        self.overlays.rebuild_overlays()
        self._draw_steps()

    def _switch_to_model(self) -> None:
        """Continue the provisional match on the level itself, now that its model is ready."""
        provisional, pointer = self.match, self.pointer
        with provisional.capture_errors():
            self._start_match(provisional.base_level)
            self.match.continue_match(provisional)
            self.pointer, self._drawn_revision = pointer, self.match.revision
            if self.episode.is_over:
                self.scores.finish_episode()
            self.analyzer.start_solver()
            self.overlays.rebuild_overlays()
        self._draw_steps()

    def open_level(self, level_id: str) -> None:
        """Go on to another level, with a seed of its own and the options that apply to it."""
        previous = self.config, self.seed
        level, self.config, self.seed, notice = self._progression.load_level(level_id)
        try:
            self.change_level(level)
        except InputError:
            self.config, self.seed = previous
            raise
        if notice:
            self._host.show_notification(notice)

    def apply_parameters(self, changed_level: Level) -> None:
        """Copy the parameters that a what-if changed, but not the opponent, to the base level."""
        previous, changes = self.level.changes, changed_level.changes
        new_changes = {key: value for key, value in changes.items() if value != previous.get(key)}
        self.change_level(load(self.match.base_level, **new_changes))

    def poll_changes(self) -> str:
        """Reload saved files and refresh progress. Return what the policies have printed."""
        outputs = [policy.read_output().rstrip() for policy in self.match.isolated_policies]
        self._reloader.poll_files(self.match)
        self.overlays.refresh_observed()
        if self.error_message or self.match.awaited_policy or not self._host.job_runner.is_idle:
            self._host.redraw_text()
        return "\n".join(filter(None, outputs))
