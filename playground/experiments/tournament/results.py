"""A tournament's cross table and standings, and their text and JSON forms."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from playground.displayable import Plottable
from playground.errors import InputError
from playground.experiments.tournament.matches import MatchResult
from playground.games.level import Level
from playground.text import align_columns, format_count

_Z_95 = 1.96
_PSEUDO_SCORES = 0.0, 0.0, 1.0, 1.0
_TIE_TOLERANCE = 1e-9


class Score(NamedTuple):
    """The mean of 1 for a win, 1/2 for a draw and 0 for a loss, with a 95% interval."""

    score: float
    low: float
    high: float
    exact: bool

    @classmethod
    def from_matches(cls, matches: Sequence[MatchResult]) -> Score:
        """Games with one episode number share a seed, so their mean is one independent sample.

        As in the Agresti-Coull interval, two wins and two losses are added to the samples, so that
        an unbroken run of wins does not give an interval of zero width.
        """
        score = fmean(match.score for match in matches)
        simulated = [match.game_scores for match in matches if match.game_scores is not None]
        if not simulated:
            return cls(score, score, score, True)
        samples = np.mean(simulated, axis=0)
        padded = np.append(samples, _PSEUDO_SCORES)
        half_width = _Z_95 * padded.std() / math.sqrt(len(padded))
        bounds = np.clip(padded.mean() + np.array([-half_width, half_width]), 0, 1)
        low, high = score + (bounds - samples.mean()) * len(simulated) / len(matches)
        return cls(score, min(float(low), score), max(float(high), score), False)

    def __str__(self) -> str:
        """In percent. Only a whole score is shown as 0 or 100."""
        if self.exact:
            is_whole = min(self.score, 1 - self.score) < _TIE_TOLERANCE
            return f"{100 * self.score if is_whole else min(max(100 * self.score, 0.1), 99.9):.1f}"
        low, high = math.floor(100 * self.low + 1e-9), math.ceil(100 * self.high - 1e-9)
        return f"{100 * self.score:.0f} ({low}-{high})"


class Standing(NamedTuple):
    policy: str
    rank: int | None  # None if it has no result
    total: Score | None


@dataclass(eq=False, repr=False)
class Tournament(Plottable):
    level: Level
    names: list[str]  # the dictionaries below are keyed by indices into this
    sides: tuple[str, str]  # the one that moves first, and the other
    seed: int
    episodes: int  # in each simulated match
    matches: dict[tuple[int, int], MatchResult] = field(default_factory=dict)  # the first mover's
    errors: dict[int, InputError] = field(default_factory=dict)
    notes: dict[int, dict[str, None]] = field(default_factory=dict)  # each an ordered set
    interrupted: bool = False

    def withdraw_policy(self, index: int, error: InputError) -> None:
        """Drop its earlier matches too, so that all totals are over the same opponents."""
        self.errors[index] = error
        self.matches = {pair: match for pair, match in self.matches.items() if index not in pair}

    def get_score(self, policy: str, opponent: str | None = None) -> Score | None:
        """Return the score over both sides, by default against all opponents, if it has played."""
        opponents = self.names if opponent is None else [opponent]
        matches = [item for name in opponents for item in self.get_matches(policy, name).values()]
        return Score.from_matches(matches) if matches else None

    def get_matches(self, policy: str, opponent: str) -> dict[str, MatchResult]:
        """Return the results of `policy`, by its side."""
        pair, matches = (self.names.index(policy), self.names.index(opponent)), {}
        if (match := self.matches.get(pair)) is not None:
            matches[self.sides[0]] = match
        if (match := self.matches.get(pair[::-1])) is not None:
            matches[self.sides[1]] = match.swap_players()
        return matches

    @property
    def standings(self) -> list[Standing]:
        """The highest score is first. Equal scores share a rank."""
        totals = {name: self.get_score(name) for name in self.names}
        scores = [total.score for total in totals.values() if total]
        standings = [
            Standing(
                name, total and 1 + sum(x > total.score + _TIE_TOLERANCE for x in scores), total
            )
            for name, total in totals.items()
        ]
        return sorted(standings, key=lambda standing: standing.rank or math.inf)

    def as_json(self) -> dict[str, object]:
        standings = self.standings
        names = [standing.policy for standing in standings]
        return {
            "standings": list(map(self._serialize_standing, standings)),
            "pairings": [
                self._serialize_pairing(policy, opponent, score)
                for policy in names
                for opponent in names
                if (score := self.get_score(policy, opponent))
            ],
            "episodes": self.episodes,
            "seed": self.seed,
            "interrupted": self.interrupted,
        }

    def __str__(self) -> str:
        lines = [f"A tournament on {self.level.name}", ""]
        if self.matches:
            lines += [*align_columns(self.list_table_rows()), "", *self.describe_method()]
        lines += self.list_notes()
        if self.errors:
            lines += ["", "Withdrawn, with their own games:"]
        lines += [error.format_located_summary() for error in self.errors.values()]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Tournament of {len(self.names)} policies on {self.level.id}>"

    def _serialize_standing(self, standing: Standing) -> dict[str, object]:
        index = self.names.index(standing.policy)
        if index in self.errors:
            return {"policy": standing.policy, "error": str(self.errors[index])}
        total = standing.total._asdict() if standing.total else dict.fromkeys(Score._fields)
        notes = list(self.notes.get(index, ()))
        return {"rank": standing.rank, "policy": standing.policy, **total, "notes": notes}

    def _serialize_pairing(self, policy: str, opponent: str, score: Score) -> dict[str, object]:
        by_side = {
            side: {"win": match.win, "draw": match.draw, "loss": match.loss}
            for side, match in self.get_matches(policy, opponent).items()
        }
        return {"policy": policy, "opponent": opponent, **score._asdict(), "by_side": by_side}

    def list_notes(self) -> list[str]:
        return [f"{self.names[i]}: {note}" for i, notes in self.notes.items() for note in notes]

    def list_table_rows(self) -> list[list[str]]:
        """The rows are in order of rank, and numbered to label the columns."""
        names = [standing.policy for standing in self.standings if standing.total]
        rows = [["", "POLICY", "SCORE", *(f"VS {index + 1}" for index in range(len(names)))]]
        for number, name in enumerate(names, 1):
            scores = (self.get_score(name, opponent) for opponent in (None, *names))
            rows.append([str(number), name, *(str(score or "-") for score in scores)])
        return rows

    def describe_method(self) -> Iterator[str]:
        if self.interrupted:
            yield "Stopped early, so the scores are over different opponents and sides."
        yield "Each row's score in percent, over both sides: a win is 100, and a draw 50."
        is_exact = [match.game_scores is None for match in self.matches.values()]
        if not all(is_exact):
            games = format_count(self.episodes, "game")
            yield f"In brackets is a 95% interval, from {games} a side (seed {self.seed})."
        if any(is_exact):
            yield "All scores are exact." if all(is_exact) else "A score without one is exact."
