"""A learner as a class: semi-gradient Q-learning on tile-coded features, for Cart-Pole.

Sutton and Barto, sections 9.5.4 and 10.1. Each of several offset grids gives one active feature,
and an action's value is the sum of those features' weights.

    playground train classic/cartpole --learner docs/examples/tile_coding.py --out agent.py
    playground watch classic/cartpole --policy agent.py
"""

import numpy as np

LIMITS = np.array([2.4, 2.0, 0.21, 2.0])  # position, velocity, angle, angular velocity
TILE_COUNT = 6  # per dimension
TILING_COUNT = 8
ALPHA_DECAY = 0.99997  # per step, so that the weights converge
INITIAL_VALUE = 100  # optimistic, to encourage exploration


class TileCoder:
    def __init__(self, n_actions, gamma, seed, alpha=0.5, epsilon=0.02):
        self.gamma, self.alpha, self.epsilon = gamma, alpha, epsilon
        self.rng = np.random.default_rng(seed)
        self.offsets = self.rng.random((TILING_COUNT, len(LIMITS)))
        feature_count = TILING_COUNT * TILE_COUNT ** len(LIMITS)
        self.weights = np.full((feature_count, n_actions), INITIAL_VALUE / TILING_COUNT)
        self.strides = TILE_COUNT ** np.arange(len(LIMITS))
        self.tiling_starts = TILE_COUNT ** len(LIMITS) * np.arange(TILING_COUNT)

    def get_active_features(self, state):
        scaled = ((state / LIMITS).clip(-1, 1) + 1) / 2 * (TILE_COUNT - 1)
        return self.tiling_starts + (scaled + self.offsets).astype(int) @ self.strides

    def values(self, state):
        return self.weights[self.get_active_features(state)].sum(axis=0)

    def act(self, state):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(self.weights.shape[1])
        return self.values(state).argmax()

    def learn(self, state, action, reward, next_state, terminated):
        target = reward if terminated else reward + self.gamma * self.values(next_state).max()
        active = self.get_active_features(state)
        td_error = target - self.weights[active, action].sum()
        self.weights[active, action] += self.alpha / TILING_COUNT * td_error
        self.alpha *= ALPHA_DECAY
