"""The testbed, prediction and n-step SARSA, beside the loops that a student would write."""

import gymnasium as gym
import numpy as np

import playground as pg
from tests.benchmarks.harness import build_rate_row, measure_min_times

PEER_NAME = "the usual Python loop"
TESTBED_RUNS, PEER_TESTBED_RUNS, TESTBED_STEPS = 2000, 20, 1000
PREDICTION_EPISODES, PEER_EPISODES = 200_000, 500
CONTROL_STEPS, PEER_CONTROL_STEPS = 10_000_000, 30_000
ENV_ID, LEVEL, OPTIMUM = "FrozenLake8x8-v1", "lake/gym-8x8", 0.414640
GAMMA, ALPHA, N, TRACE_DECAY = 0.99, 0.01, 4, 0.8


def run_peer_testbed(learner):
    """Return the share of optimal actions in the last tenth of the steps."""
    rng, is_optimal = np.random.default_rng(0), np.zeros((PEER_TESTBED_RUNS, TESTBED_STEPS))
    for run in range(PEER_TESTBED_RUNS):
        means, q, counts, baseline = rng.normal(size=10), np.zeros(10), np.zeros(10), 0.0
        best = np.argmax(means)
        for step in range(TESTBED_STEPS):
            if learner == "epsilon-greedy":
                is_random = rng.random() < 0.1
                arm = rng.integers(10) if is_random else rng.choice(np.flatnonzero(q == q.max()))
            elif learner == "ucb":
                arm = np.argmax(q + 2 * np.sqrt(np.log(step + 1) / (counts + 1e-9)))
            elif learner == "thompson":
                arm = np.argmax(rng.normal(q, 1 / np.sqrt(counts + 1)))
            else:
                probabilities = np.exp(q) / np.exp(q).sum()
                arm = rng.choice(10, p=probabilities)
            reward = rng.normal(means[arm])
            counts[arm] += 1
            if learner == "gradient-bandit":
                baseline += (reward - baseline) / (step + 1)
                q += 0.1 * (reward - baseline) * ((np.arange(10) == arm) - probabilities)
            else:
                q[arm] += (reward - q[arm]) / (counts[arm] + (learner == "thompson"))
            is_optimal[run, step] = arm == best
    return is_optimal[:, 900:].mean()


def run_peer_prediction(method, true_values):
    """Return the number of steps, and the RMS error after each episode."""
    env, values, step_count, errors = gym.make(ENV_ID), np.zeros(64), 0, []
    env.reset(seed=0), env.action_space.seed(0)
    for _ in range(PEER_EPISODES):
        states, rewards, traces, is_over = [env.reset()[0]], [], np.zeros(64), False
        while not is_over:
            state, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            states.append(state), rewards.append(reward)
            is_over, step_count = terminated or truncated, step_count + 1
            if method == "td":
                values[states[-2]] += ALPHA * (reward + GAMMA * values[state] - values[states[-2]])
            elif method == "td-lambda":
                traces *= GAMMA * TRACE_DECAY
                traces[states[-2]] += 1
                values += ALPHA * (reward + GAMMA * values[state] - values[states[-2]]) * traces
            elif method == "n-step-td":
                for time in list_due_times(len(rewards), is_over):
                    target = compute_return(rewards[time:], values[state])
                    values[states[time]] += ALPHA * (target - values[states[time]])
        sample_return = values[state]
        for time in reversed(range(len(rewards))) if method == "monte-carlo" else ():
            sample_return = rewards[time] + GAMMA * sample_return
            if states[time] not in states[:time]:
                values[states[time]] += ALPHA * (sample_return - values[states[time]])
        errors.append(np.sqrt(np.mean((values - true_values) ** 2)))
    return step_count, errors


def list_due_times(length, is_over):
    return range(max(length - N, 0), length if is_over else length - N + 1)


def compute_return(rewards, next_value):
    return sum(GAMMA**k * r for k, r in enumerate(rewards)) + GAMMA ** len(rewards) * next_value


def run_peer_n_step_sarsa():
    env, rng, q, is_over = gym.make(ENV_ID), np.random.default_rng(0), np.zeros((64, 4)), True
    env.reset(seed=0)

    def select_pair(state):
        return state, env.action_space.sample() if rng.random() < 0.1 else np.argmax(q[state])

    for _ in range(PEER_CONTROL_STEPS):
        if is_over:
            pairs, rewards = [select_pair(env.reset()[0])], []
        state, reward, terminated, truncated, _ = env.step(pairs[-1][1])
        pairs.append(select_pair(state)), rewards.append(reward)
        is_over = terminated or truncated
        for time in list_due_times(len(rewards), is_over):
            q[pairs[time]] += 0.1 * (compute_return(rewards[time:], q[pairs[-1]]) - q[pairs[time]])


def measure_testbed(learner, expected_share):
    def train():
        return pg.train("textbook/testbed", learner, episodes=TESTBED_RUNS, seed=0)

    assert abs(train().by_step.optimal_action[900:].mean() - expected_share) < 0.04
    assert abs(run_peer_testbed(learner) - expected_share) < 0.25
    ours, peer = measure_min_times(train, lambda: run_peer_testbed(learner), rounds=3)
    rates = TESTBED_RUNS * TESTBED_STEPS / ours, PEER_TESTBED_RUNS * TESTBED_STEPS / peer
    return build_rate_row(f"testbed, 2,000 runs, {learner}", rates[0], PEER_NAME, rates[1], 100)


def measure_prediction(method):
    def predict():
        return pg.predict(
            LEVEL, "random", method, episodes=PREDICTION_EPISODES, alpha=ALPHA, seed=0
        )

    prediction = predict()
    assert prediction.rms_error[-1] < 0.6 * prediction.rms_error[0]
    step_count, _ = run_peer_prediction(method, prediction.true_values)
    ours, peer = measure_min_times(
        predict, lambda: run_peer_prediction(method, prediction.true_values), rounds=3
    )
    job = f"`predict`, {method}, {LEVEL}"
    return build_rate_row(job, prediction.steps / ours, PEER_NAME, step_count / peer, 200)


def measure_n_step_sarsa():
    def train():
        return pg.train(LEVEL, "n-step-sarsa", steps=CONTROL_STEPS, seed=0)

    assert train().compute_greedy_value() > 0.9 * OPTIMUM
    ours, peer = measure_min_times(train, run_peer_n_step_sarsa, rounds=3)
    rates = CONTROL_STEPS / ours, PEER_CONTROL_STEPS / peer
    return build_rate_row(f"n-step SARSA, {LEVEL}", rates[0], PEER_NAME, rates[1], 200)


def run_benchmarks():
    shares = {"epsilon-greedy": 0.79, "ucb": 0.86, "thompson": 0.92, "gradient-bandit": 0.84}
    yield from map(measure_testbed, shares, shares.values(), strict=True)
    yield from map(measure_prediction, ["td", "monte-carlo", "n-step-td", "td-lambda"])
    yield measure_n_step_sarsa()
