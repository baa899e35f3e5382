# Too few steps for a sweep to compile its loop.
GRID = {"learner": ["q-learning", "sarsa"], "alpha": [0.1, 0.5], "steps": 400, "seeds": 2}
RULE = """
def update(q, state, action, reward, next_state, alpha, gamma):
    q[state, action] += alpha * (reward + gamma * q[next_state].max() - q[state, action])
"""


def serialise_results(sweep):
    """Return the results without durations, as text so that NaN equals NaN."""
    return str([[{**run, "seconds": 0} for run in sweep.runs()], sweep.summary(), sweep.curves()])


def interrupt_at(threshold):
    def raise_interrupt(fraction):
        if fraction >= threshold:
            raise KeyboardInterrupt

    return raise_interrupt
