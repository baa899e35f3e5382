"""The gambler's problem at the size of Sutton and Barto's figure 4.3, made from arrays."""

import numpy as np

import playground as pg

GOAL, HEADS_PROBABILITY = 100, 0.4

transitions = np.zeros((GOAL + 1, GOAL // 2, GOAL + 1))  # [state, action, next state]
for capital in range(1, GOAL):
    for stake in range(1, min(capital, GOAL - capital) + 1):
        transitions[capital, stake - 1, capital + stake] = HEADS_PROBABILITY
        transitions[capital, stake - 1, capital - stake] = 1 - HEADS_PROBABILITY
rewards = np.zeros_like(transitions)
rewards[:, :, GOAL] = 1

level = pg.from_arrays(
    transitions,
    rewards,
    states=[f"${capital}" for capital in range(GOAL + 1)],
    actions=[f"stake {stake}" for stake in range(1, GOAL // 2 + 1)],
    ends={0: "loss", GOAL: "win"},
    start=25,
    gamma=1,
    name="The gambler's problem",
)

if __name__ == "__main__":
    print(pg.solve(level).values[[25, 50, 75]])
