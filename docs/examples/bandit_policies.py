"""Three ways to explore a bandit. Each records the arms' rewards in the current episode."""

import numpy as np


class SampleAverages:
    """Tries every arm once, and then delegates to `select_arm`."""

    def reset(self):
        self.statistics = {}  # by arm: the count, sum and sum of squares of its rewards

    def observe(self, state, action, reward, next_state, terminated):
        sample = np.array([1, reward, reward**2])
        self.statistics[action] = self.statistics.get(action, 0) + sample

    def __call__(self, state, info):
        arms = range(len(info["action_mask"]))
        if len(self.statistics) < len(arms):
            return len(self.statistics)
        counts, sums, square_sums = np.array([self.statistics[arm] for arm in arms]).T
        return self.select_arm(counts, sums / counts, square_sums)


class ExploreThenCommit(SampleAverages):
    """Tries each arm `trial_count` times, then commits to the one with the best mean."""

    def __init__(self, trial_count):
        self.trial_count = trial_count

    def select_arm(self, counts, means, square_sums):
        if counts.min() < self.trial_count:
            return counts.argmin()
        return counts.argmax() if counts.max() > self.trial_count else means.argmax()


class EpsilonGreedy(SampleAverages):
    """Selects the greedy arm, or with probability epsilon a random one."""

    def __init__(self, epsilon):
        self.epsilon = epsilon

    def select_arm(self, counts, means, square_sums):
        probabilities = np.full(len(counts), self.epsilon / len(counts))
        probabilities[means.argmax()] += 1 - self.epsilon
        return probabilities


class UpperConfidenceBound(SampleAverages):
    """Selects the arm with the highest upper bound: Sutton and Barto, equation 2.10.

    The bonus is measured in standard deviations of the rewards so far, so one c suits any level.
    """

    def __init__(self, c):
        self.c = c

    def select_arm(self, counts, means, square_sums):
        step_count = counts.sum()
        variance = max(square_sums.sum() / step_count - (counts @ means / step_count) ** 2, 0)
        return np.argmax(means + self.c * np.sqrt(variance * np.log(step_count) / counts))


try_once = ExploreThenCommit(trial_count=1)
try_thrice = ExploreThenCommit(trial_count=3)
epsilon_greedy = EpsilonGreedy(epsilon=0.1)
ucb = policy = UpperConfidenceBound(c=0.8)
