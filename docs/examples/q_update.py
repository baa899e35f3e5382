"""The shortest learner is its update rule. This one is Q-learning.

playground train lake --learner docs/examples/q_update.py
"""


def update(q, state, action, reward, next_state, alpha, gamma):
    target = reward + gamma * q[next_state].max()
    q[state, action] += alpha * (target - q[state, action])
