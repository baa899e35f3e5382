"""Jack's car rental (Sutton and Barto, example 4.2), built from arrays.

State 21 i + j has i cars at the first location and j at the second. Action 5 + m moves m cars from
the first to the second overnight.
"""

import numpy as np
from scipy.stats import poisson

import playground as pg

CAPACITY, MAX_MOVE, RENT, MOVE_COST = 20, 5, 10, 2


def compute_day(request_rate, return_rate):
    """Return P[cars in the morning, cars at night], and the expected rentals by morning count."""

    def cap_poisson(rate, limit):  # the distribution of min(X, limit)
        return np.append(poisson.pmf(np.arange(limit), rate), poisson.sf(limit - 1, rate))

    transitions, rentals = np.zeros((CAPACITY + 1, CAPACITY + 1)), np.zeros(CAPACITY + 1)
    for cars in range(CAPACITY + 1):
        for rented, probability in enumerate(cap_poisson(request_rate, cars)):
            left = cars - rented
            transitions[cars, left:] += probability * cap_poisson(return_rate, CAPACITY - left)
            rentals[cars] += probability * rented
    return transitions, rentals


def build_level():
    (first, first_rentals), (second, second_rentals) = compute_day(3, 3), compute_day(4, 2)
    state_count, action_count = (CAPACITY + 1) ** 2, 2 * MAX_MOVE + 1
    transitions = np.zeros((state_count, action_count, state_count))
    rewards = np.zeros((state_count, action_count))
    for state, action in np.ndindex(rewards.shape):
        (i, j), move = divmod(state, CAPACITY + 1), action - MAX_MOVE
        if -j <= move <= i:
            i, j = min(i - move, CAPACITY), min(j + move, CAPACITY)
            transitions[state, action] = np.outer(first[i], second[j]).ravel()
            income = RENT * (first_rentals[i] + second_rentals[j])
            rewards[state, action] = income - MOVE_COST * abs(move)
    return pg.from_arrays(transitions, rewards, gamma=0.9)


if __name__ == "__main__":
    solution = pg.solve(build_level())
    print(f"V*(0, 0) = {solution.values[0]:.3f}, V*(20, 20) = {solution.values[-1]:.3f}")
    print(solution.policy.reshape(CAPACITY + 1, -1)[::-1] - MAX_MOVE)
