"""Default settings, chosen from the level's size, its rewards and how hard it is to explore.

The update rule gets these settings, and no other knowledge of the model.
"""

from decimal import ROUND_CEILING, Context

import numpy as np

from playground.agents.learning.hyperparameters import ALPHA, EPSILON, INITIAL_Q
from playground.agents.learning.settings import Schedule, Settings
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.evaluation.exact import evaluate_within_limit
from playground.mdp.graph_search import find_recurrent_actions
from playground.mdp.policy import build_uniform_probabilities
from playground.mdp.reachability import find_decision_states, find_reachable_states
from playground.mdp.solver.optimal import solve_model

MIN_COMPILED_STEP_COUNT, MAX_COMPILED_STEP_COUNT = 4_000_000, 40_000_000
STEPS_PER_PAIR = 200_000
SELF_PLAY_STEPS_PER_PAIR = 250  # exploring starts spread the steps evenly over the pairs
ASSUMED_EPISODE_LENGTH = 20  # to estimate the steps of a run that counts episodes
MIN_OPTIMISTIC_UPDATE_COUNT = 200  # per pair, for an optimistic initial value to decay
RARE_VISIT_FRACTION = 1e-4  # of the random policy's steps
SMALL_PAIR_COUNT = 100


def choose_compiled_step_count(level: Level) -> int:
    steps_per_pair = SELF_PLAY_STEPS_PER_PAIR if level.is_self_play else STEPS_PER_PAIR
    step_count = max(_count_pairs(level) * steps_per_pair, MIN_COMPILED_STEP_COUNT)
    return round(min(step_count, MAX_COMPILED_STEP_COUNT), -6)


def choose_hyperparameters(
    settings: Settings, level: Level, step_cost: int, is_on_policy: bool, is_resumed: bool
) -> Settings:
    """Fill in the initial Q, alpha and epsilon, given the run's length."""
    model, pair_count = level.world.model, _count_pairs(level)
    step_count = settings.steps or ASSUMED_EPISODE_LENGTH * (settings.episodes or 1)
    update_count = step_count / pair_count

    # Optimism explores in place of random actions, whose risks an on-policy learner would learn to
    # avoid. It needs time to decay, and never does on a zero-cost cycle.
    is_optimistic = (
        model is not None
        and update_count * step_cost >= MIN_OPTIMISTIC_UPDATE_COUNT
        and not has_zero_cost_cycle(level)
        and (is_on_policy or _is_hard_to_explore(level))
    )
    initial_value = _compute_optimistic_value(level) if is_optimistic else 0.0
    settings = settings.with_defaults({INITIAL_Q: initial_value})

    if is_resumed or (is_optimistic and (settings.get_value(INITIAL_Q) or 0) >= initial_value):
        # With a large alpha, one bad sample would stop a good action from being tried again.
        alpha = _round_to_one_digit(np.clip(2000 / update_count, 0.02, 0.1 if is_resumed else 0.5))
        epsilon = 0.02 if is_on_policy else 0.2
    else:
        # A small reward nearby can hide a large one further off, which only random actions find.
        is_small = model is not None and pair_count <= SMALL_PAIR_COUNT
        is_simple = is_small and np.unique(level.model.reward[level.model.reward > 0]).size == 1
        alpha, epsilon = 0.5, 0.4 if is_simple else 1.0
    # A large alpha learns quickly. One near 1 / n averages the noise out of a pair's n updates.
    last_alpha = _round_to_one_digit(np.clip(1 / update_count, 0.0003, 0.1 if model else 0.01))
    return settings.with_defaults(
        {ALPHA: Schedule(alpha, last_alpha), EPSILON: Schedule(epsilon, 0)}
    )


def has_zero_cost_cycle(level: Level) -> bool:
    """Return whether gamma is 1 and an agent can avoid termination for ever at no cost.

    On such a cycle, any action value equals its own target. It stays at the highest estimate that
    its state ever had, so the greedy policy never leaves. A slight discount lets it decrease.
    """
    model = level.world.model
    if model is None or level.gamma < 1:
        return False
    free_mask = model.active_action_mask & (model.expected_reward >= 0)
    return bool(find_recurrent_actions(model, free_mask)[find_reachable_states(model)].any())


def _count_pairs(level: Level) -> int:
    """Return the number of legal (observation, action) pairs, or an upper bound on it."""
    if (action_masks := level.world.action_mask_table) is not None:
        return int(action_masks.sum())
    count, model = level.world.observation_count * len(level.actions), level.world.model
    return count if model is None else max(min(count, int(model.legal[model.active_mask].sum())), 1)


def _compute_optimistic_value(level: Level) -> float:
    """Return an upper bound on Q*. Below Q*, an untried action can look worse than a tried one."""
    model = level.model
    max_reward = max(float(model.reward.max()), 0.0)
    if not (model.reward[model.active_mask[model.next_state]] > 0).any():
        return max_reward  # only the last reward of an episode can be positive
    try:
        values = solve_model(model, level.gamma).values[find_reachable_states(model)]
    except InputError:  # training must not depend on the solver's limits
        return max_reward
    max_value = float(values.max(where=np.isfinite(values), initial=0))
    if max_value <= max_reward:
        return max_reward
    return float(Context(prec=1, rounding=ROUND_CEILING).create_decimal(f"{max_value:.6g}"))


def _round_to_one_digit(value: float) -> float:
    return float(f"{value:.1g}")


def _is_hard_to_explore(level: Level) -> bool:
    """Return whether the random policy leaves some states almost unvisited."""
    model = level.model
    decision_mask = find_decision_states(model)
    if decision_mask.sum() * RARE_VISIT_FRACTION > 0.1:
        return True
    policy = build_uniform_probabilities(model.legal)
    visits = evaluate_within_limit(model, policy, min(level.max_steps, 1000)).visits
    return bool((visits[decision_mask] < RARE_VISIT_FRACTION * visits.sum()).any())
