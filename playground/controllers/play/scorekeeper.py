"""The latest finished episode: its review, and the record that it may set."""

from functools import partial

from playground.agents.session import Session
from playground.controllers.jobs import Job
from playground.controllers.play.analyzer import MAX_SYNCHRONOUS_STEP_COUNT, Analyzer
from playground.controllers.protocol import ControllerHost
from playground.formats.records import Record, compute_fingerprint, save_record
from playground.mdp.episode import Episode
lazy from playground.mdp.coaching import Review, review_episode


class Scorekeeper:
    def __init__(self, host: ControllerHost, session: Session, analyzer: Analyzer) -> None:
        self._host, self._session, self._analyzer = host, session, analyzer
        self.finished_episode: Episode | None = None
        self.player_names, self.has_human_player = "", False
        self.record_note = ""
        self._review: Review | None = None
        self._review_job, self._is_review_started = Job(host.job_runner), False
        # A notification would repeat after every episode, so a failure goes in the banner.
        self._save_job = Job(host.job_runner, lambda _: self._set_note("no record could be saved"))

    def finish_episode(self) -> None:
        self.finished_episode, self._review = self._session.episode, None
        self._review_job.cancel()
        self._is_review_started = False
        self.player_names, self.record_note = self._session.player_names, ""
        self.has_human_player = self._session.has_human_player
        self.save_record()

    def get_review(self) -> Review | None:
        """Return None under partial observability: the optimal values use hidden information.

        A long episode is reviewed in a job, and gives None until that has finished.
        """
        episode, analysis = self.finished_episode, self._analyzer.analysis
        if episode is None or analysis is None or analysis.level.world.hidden_information:
            return None
        if self._review is not None:
            return self._review
        review = partial(review_episode, analysis.model, analysis.solution)
        # A record's stars are needed at once, and only an unassisted human sets one.
        if episode.step_count <= MAX_SYNCHRONOUS_STEP_COUNT or not self._session.is_assisted:
            self._review = review(episode)
        elif not self._is_review_started:
            self._is_review_started, snapshot = True, episode.build_snapshot(episode.step_count)
            self._review_job.start(lambda _: review(snapshot), self._set_review)
        return self._review

    def save_record(self) -> None:
        level, episode = self._session.level, self._session.episode
        if not episode.is_over or self._session.is_assisted or level.opponent is not None:
            return
        review = self.get_review()
        record = Record(
            level=level.id,
            rules=compute_fingerprint(level.document),
            best_return=episode.discounted_return,
            stars=None if review is None else review.stars,
            won=episode.result == "win",
        )
        note = "new record" if record.stars or record.won or review is None else ""
        self._save_job.start(lambda _: note if save_record(record) else "", self._set_note)

    def _set_review(self, review: Review | None) -> None:
        self._review = review
        self._host.redraw_text()

    def _set_note(self, note: str) -> None:
        self.record_note = note or self.record_note
        self._host.redraw_text()
