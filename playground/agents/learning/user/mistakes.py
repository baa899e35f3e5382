"""The mistakes that students commonly make in an update rule."""

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.exploration import compute_expected_value
from playground.agents.learning.tabular.loop import Experience
from playground.mdp.arrays import Floats

EDGE_CASE_CAUSE = (
    "it is right on an ordinary step, so check how it handles this one: termination, a reward of 0,"
    " an illegal action, or a hard-coded alpha or gamma."
)


def list_common_mistakes(
    q: Floats, step: Experience, params: Hyperparameters, reference_name: str
) -> list[tuple[float, str]]:
    """Return the new q[state, action] under each mistake, with the mistake's description."""
    alpha, gamma, reward, old = params.alpha, params.gamma, step.reward, q[step.state, step.action]

    def compute_bootstrap_values(state: int) -> dict[str, tuple[float, str]]:
        expected_value = compute_expected_value(q, state, params)
        return {
            "q-learning": (q[state].max(), "the max over the next actions"),
            "sarsa": (q[state, step.next_action], "the next action"),
            "expected-sarsa": (expected_value, "the mean under the behaviour policy"),
            "same": (q[state, step.action], "the same action again"),
            "min": (q[state].min(), "the min"),
            "table": (q.max(), "a max over other states too"),
            "mean": (q[state].mean(), "an unweighted mean"),
            "sum": (q[state].sum(), "a sum"),
            "argmax": (q[state].argmax(), "argmax, which is an action's index,"),
        }

    bootstrap_values = compute_bootstrap_values(step.next_state)
    next_value, expected_text = bootstrap_values[reference_name]
    wrong_state_target = reward + gamma * compute_bootstrap_values(step.state)[reference_name][0]
    target = reward + gamma * next_value
    wrong_targets = [
        (target, EDGE_CASE_CAUSE),
        (reward + next_value, "no gamma. Discount the next state's value."),
        (wrong_state_target, "the wrong state. The target must read q[next_state], not q[state]."),
        *(
            (reward + gamma * value, f"it uses {text} in place of {expected_text}.")
            for value, text in bootstrap_values.values()
        ),
        (gamma * next_value, "the reward is left out of the target."),
        (reward, "the next state's value is left out of the target."),
        (gamma * (reward + next_value), "gamma scales the reward. Discount only the next value."),
        (reward - gamma * next_value, "a wrong sign: the next state's value must be added."),
        (target + (1 - gamma) * old, "parentheses: gamma also scales the old value."),
    ]
    return [
        *((old + alpha * (value - old), cause) for value, cause in wrong_targets),
        (target, "no alpha. Move only a fraction alpha towards the target."),
        (old + alpha * target, "the old value is not subtracted from the target."),
        (old + alpha * target - old, "parentheses: alpha must also scale the old value."),
        (alpha * (target - old), "= in place of +=."),
        (old - alpha * (target - old), "a wrong sign: it moves away from the target."),
        (old + gamma * (reward + alpha * next_value - old), "alpha and gamma are swapped."),
        (alpha * old + (1 - alpha) * target, "alpha and 1 - alpha are swapped."),
    ]
