"""Decomposes a return into the regret of each action and the noise of each outcome.

With V and Q optimal, `cost` is the regret, and `luck` is the TD error, whose mean is 0:

    r = V(s) - cost + luck - gamma V(s'),  cost = V(s) - Q(s, a),  luck = r + gamma V(s') - Q(s, a)

The discounted sum over an episode telescopes: the return is the start value, minus the costs, plus
the luck, minus the value of the state where the episode was truncated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from playground.displayable import Plottable
from playground.mdp.arrays import Bools, Ints, zero_rounding_error
from playground.mdp.episode import Episode
from playground.mdp.loops import ActionRegret, Loop, find_loop, sum_regrets
from playground.mdp.model import Ending, Model
from playground.mdp.policy import Step
from playground.mdp.reachability import find_reachable_states, find_shortest_win_length
from playground.mdp.solution import Solution
from playground.text import format_number

# The maximum regret for three stars, two and one, as fractions of `Review.scale`.
STAR_LIMITS = (0.005, 0.1, 0.5)
MIN_TD_ERROR = 0.1  # smaller TD errors, as fractions of `Review.scale`, are not reported


class Grade(NamedTuple):
    cost: float  # the regret; NaN where the values are not finite
    best: list[int]
    is_best: bool
    is_within_error: bool  # the cost is within the solver's error

    def verdict(self, actions: Sequence[str]) -> str:
        if math.isnan(self.cost):
            return "no grade: the values here are not finite"
        if self.is_best:
            return "the optimal action" if len(self.best) == 1 else "one of the optimal actions"
        if self.is_within_error:
            return "too close to tell"
        return f"{actions[self.best[0]]} was better: regret {format_number(self.cost)}"


def list_optimal_actions(solution: Solution, state: int) -> list[int]:
    """The optimal policy's action is first, since other tied actions may lead to a dead end."""
    action = int(solution.policy[state])
    return [action, *(int(tie) for tie in np.flatnonzero(solution.best[state]) if tie != action)]


def grade(solution: Solution, state: int, action: int) -> Grade:
    best = list_optimal_actions(solution, state)
    cost = float(solution.values[state]) - float(solution.q[state, action])
    if not math.isfinite(cost):
        return Grade(math.nan, best, False, False)
    cost = float(zero_rounding_error(cost, abs(solution.values[state])))
    is_best = bool(_is_proven_optimal(solution, state, action))
    return Grade(max(cost, 0.0), best, is_best, cost <= 2 * solution.error_bound)


def _is_proven_optimal(solution: Solution, state: int | Ints, action: int | Ints) -> Bools:
    # Far from any reward actions tie in floating point, and that proves none of them best.
    has_vanished = np.abs(solution.values[state]) <= solution.error_bound
    is_unproven = has_vanished & (0 < solution.gamma < 1) & (solution.best[state].sum(axis=-1) > 1)
    is_optimal = solution.best[state, action] | (solution.policy[state] == action)
    return np.asarray(is_optimal & ~is_unproven)


class MoveMark(StrEnum):
    BEST = auto()
    INACCURACY = auto()  # a regret that two stars allow
    MISTAKE = auto()
    UNLUCKY = auto()  # an optimal action, with an improbable outcome and a negative TD error
    UNGRADED = auto()  # a regret within the solver's error bound


class StepTerms(NamedTuple):
    """One step's terms of the return. `cost` and `luck` are discounted to the start."""

    step: int  # from 1
    cost: float
    luck: float
    is_mistake: bool
    is_unlikely: bool  # the outcome had probability 0.5 or less
    regret: float  # `cost`, undiscounted
    td_error: float  # `luck`, undiscounted
    state_value: float
    is_optimal: bool

    def classify_move(self, scale: float) -> MoveMark:
        """The thresholds are fractions of `scale` or, if it is larger, of the state's value."""
        scale = max(scale, abs(self.state_value))
        if self.is_mistake:
            is_small = self.regret <= STAR_LIMITS[1] * scale
            return MoveMark.INACCURACY if is_small else MoveMark.MISTAKE
        if self.is_unlikely and self.td_error < -MIN_TD_ERROR * scale:
            return MoveMark.UNLUCKY
        return MoveMark.BEST if self.is_optimal else MoveMark.UNGRADED


class TurningPoint(NamedTuple):
    step: int
    size: float  # its contribution to the return
    kind: str  # mistake, good luck or bad luck


@dataclass(frozen=True)
class Review(Plottable):
    """start_value - cost + luck - truncated_value is the episode's return."""

    start_value: float
    parts: list[StepTerms]
    truncated_value: float  # the discounted value of the last state
    scale: float  # the reference magnitude for costs and luck
    should_end: bool  # the episode did not terminate, but the optimal policy can
    missed_distant_win: bool = False  # truncated before a win too discounted to affect costs
    is_loss: bool = False
    action_regrets: list[ActionRegret] = field(default_factory=list)  # the largest is first
    loop: Loop | None = None

    @cached_property
    def cost(self) -> float:
        return math.fsum(part.cost for part in self.parts)

    @cached_property
    def luck(self) -> float:
        terms = [part.luck for part in self.parts]
        magnitude = abs(self.start_value) + sum(map(abs, terms))
        return float(zero_rounding_error(math.fsum(terms), magnitude))

    @property
    def stars(self) -> int:
        """From 0 to 3, by regret alone."""
        if self.missed_distant_win:
            return 0
        regret = self.cost + (max(self.truncated_value, 0) if self.should_end else 0)
        return sum(regret <= limit * self.scale for limit in STAR_LIMITS)

    @cached_property
    def turning_points(self) -> list[TurningPoint]:
        """The five largest terms, in decreasing order. One step may contribute two.

        A repeated mistake is listed once, at its first step.
        """
        first_parts = (self.parts[entry.first_step - 1] for entry in self.action_regrets)
        points = [TurningPoint(part.step, -part.cost, "mistake") for part in first_parts]
        points += [
            TurningPoint(part.step, part.luck, "good luck" if part.luck > 0 else "bad luck")
            for part in self.parts
            if self._is_notable(part)
        ]
        return sorted(points, key=lambda point: -abs(point.size))[:5]

    def _is_notable(self, part: StepTerms) -> bool:
        return part.is_unlikely and abs(part.luck) > MIN_TD_ERROR * self.scale

    def sentence(self, player: str = "You") -> str:
        worst = max((p for p in self.parts if p.is_mistake), key=lambda p: p.cost, default=None)
        if self.missed_distant_win:
            cause = "a win that is too distant to show in the values"
            return f"{player} reached the step limit before {cause}."
        is_negligible = self.cost <= STAR_LIMITS[0] * self.scale
        if is_negligible:
            text = f"{player} played {'almost ' if worst else ''}optimally"
        elif worst is None:  # each cost is within the solver's error bound
            text = f"{player} had a discounted regret of about {format_number(self.cost)}"
        else:
            text = f"{player} had a discounted regret of {format_number(self.cost)},"
            is_single = sum(part.is_mistake for part in self.parts) == 1
            text += f" {'at' if is_single else 'most at'} step {worst.step},"
        if self.should_end and self.truncated_value > STAR_LIMITS[0] * self.scale:
            opening = text if worst or not is_negligible else f"{player} had no regret,"
            remainder = format_number(self.truncated_value)
            return f"{opening} but the discounted value at truncation was {remainder}."
        if phrase := self._describe_td_errors():
            return f"{text} and {'were' if player == 'You' else 'was'} {phrase}."
        if self.is_loss and is_negligible:
            return f"{text}: no alternative to this loss had a higher value."
        return text.rstrip(",") + "."

    def _describe_td_errors(self) -> str | None:
        """A large negative TD error in the last step takes precedence over the sum."""
        if self.parts and self._is_notable(last := self.parts[-1]) and last.luck < 0:
            return f"unlucky at step {last.step}"
        candidates = (part for part in self.parts if part.is_unlikely and part.luck * self.luck > 0)
        largest = max(candidates, key=lambda part: abs(part.luck), default=None)
        if largest is None or abs(self.luck) <= MIN_TD_ERROR * self.scale:
            return None
        suffix = f" at step {largest.step}" if largest.luck / self.luck > 0.5 else ""
        return ("lucky" if self.luck > 0 else "unlucky") + suffix


def _decompose_steps(solution: Solution, history: Sequence[Step[int]]) -> list[StepTerms]:
    """Compute the terms of all steps at once: each array is indexed by t."""
    if not history:
        return []
    columns = zip(*(step[:4] for step in history), strict=True)
    states, actions, rewards, next_states = map(np.array, columns)
    value, q = solution.values[states], solution.q[states, actions]
    with np.errstate(invalid="ignore"):  # the caller rejects values that are not finite
        future = solution.gamma * solution.values[next_states]
        magnitude = np.abs(value) + np.abs(rewards) + np.abs(future)
        regret = zero_rounding_error(value - q, magnitude)
        td_error = zero_rounding_error(rewards + future - q, magnitude)
        discount = solution.gamma ** np.arange(len(history), dtype=float)
        discounted = discount * regret, discount * td_error
    is_mistake = (regret > 2 * solution.error_bound) & ~solution.best[states, actions]
    is_unlikely = np.array([(step.probability or 0) <= 0.5 for step in history])
    is_optimal = _is_proven_optimal(solution, states, actions)
    fields = *discounted, is_mistake, is_unlikely, regret, td_error, value, is_optimal
    rows = zip(*(array.tolist() for array in fields), strict=True)
    return [StepTerms(number, *row) for number, row in enumerate(rows, 1)]


def review_episode(model: Model, solution: Solution, episode: Episode) -> Review | None:
    """Return None if the episode visited a state whose value is not finite."""
    gamma, values = solution.gamma, solution.values
    parts = _decompose_steps(solution, episode.history)
    start_value = float(values[episode.start])
    if not math.isfinite(start_value + sum(part.cost + part.luck for part in parts)):
        return None
    truncated_value = gamma ** len(parts) * float(values[episode.state])
    # If the start value is 0, as in a drawn game, the rewards set the scale.
    # They are discounted over the shortest win, or a distant win would not affect the stars.
    win_distance = find_shortest_win_length(model) if gamma > 0 else None
    discounted_reward = model.max_abs_reward * gamma ** max((win_distance or 0) - 1, 0)
    scale = max(abs(start_value), 0.1 * discounted_reward) or model.max_abs_reward or 1.0
    should_end = not episode.terminated and _can_optimal_policy_terminate(model, solution)
    is_distant = win_distance is not None and discounted_reward < STAR_LIMITS[0] * scale
    missed_win = should_end and episode.truncated and is_distant and model.max_abs_reward > 0
    regrets = sum_regrets(episode.history, {p.step: p.cost for p in parts if p.is_mistake})
    loop = find_loop(episode.history, regrets, is_stalled=should_end and episode.truncated)
    flags = should_end, missed_win, episode.ending == Ending.LOSS
    return Review(start_value, parts, truncated_value, scale, *flags, regrets, loop)


@lru_cache(1)
def _can_optimal_policy_terminate(model: Model, solution: Solution) -> bool:
    visited = find_reachable_states(model, model.get_policy_mask(solution.policy))
    return bool(model.ending[visited].any())
