"""The help of the play and replay screens."""

from playground.controllers.play.analyzer import Analyzer

PANEL_HELP = """\
State: the situation that the agent is in. In a tabular level, an agent observes only its number.
Action: what was chosen. If a stochastic (random) transition changed it, the panel gives that \
outcome and its probability.
Reward: the reward of the last step, and the mean reward per step.
Return: the discounted sum of the rewards so far, R1 + γ R2 + γ² R3 + … The first reward is not \
discounted (courses differ on this). If γ < 1, the same sum without γ is below it.
Episode: one game. It terminates in a terminal state, or is truncated (cut off) at the step limit.
Policy: a rule that gives an action, or a probability for each action, in every state."""

ANALYSIS_HELP = """\
Optimal expected return: the maximum over all policies, within the step limit. One episode can \
exceed it, but the mean of many cannot. V*(s₀), in the review, has no step limit.
V*(s), the optimal value: the expected return from a state under an optimal policy.
Q*(s, a): the same, when the first action is a. The optimal actions have the highest Q*.
Visits: how often an episode is in each state. Exact for a table, and counted for you or for code.
Regret: V*(s) − Q*(s, a), the expected return that an action loses. It is 0 for an optimal one. \
The review's sums discount it to the start of the episode, like a reward.
TD error: r + γ V*(s′) − Q*(s, a), how far an outcome was above or below its expected value. Its \
discounted sum is the return due to transition randomness (luck).
Stars rate decisions by regret, never the outcome. Three allow 0.5% of V*(s₀), two 10% and one \
50%. An episode with values, a hint, the coach or undo is assisted: its score is not saved."""

REVIEW_HELP = """\
Each move up to the one in view is marked on the board, in the cell where it was made.
✓ best: an optimal action.
? inaccuracy: a regret of at most 10% of the state's value, or of V*(s₀) if that is larger.
✗ mistake: a larger regret. ★ marks a better action.
~ unlucky: an optimal action, with an improbable outcome and a large negative TD error.
= ungraded: the regret is within the solver's error bound.
The tables split the return into its terms, sum the regret by state and action, and list the key \
steps: those with the largest regret or TD error. A loop is reported if a suboptimal action is \
repeated in one state, or the episode is truncated while it revisits one.
A retry keeps the episode's random numbers, so the same moves have the same outcomes."""


def build_help_topics(analyzer: Analyzer) -> list[tuple[str, str]]:
    level, world = analyzer.level, analyzer.level.world
    paragraphs = [level.about, level.look.rules, *level.notes, *analyzer.remarks]
    analysis_help = ANALYSIS_HELP
    if not analyzer.has_model:
        reason = world.missing_model_reason
        analysis_help = f"There is none here, because {reason}. Every mean is an estimate."
    elif world.hidden_information:
        analysis_help = (
            "The level is partially observable. The values are those of an agent that knows"
            f" {world.hidden_information}, so they are an upper bound.\n{ANALYSIS_HELP}"
        )
    return [
        (level.name, "\n".join(filter(None, paragraphs))),
        ("The panel", PANEL_HELP),
        ("The exact solution", analysis_help),
    ]
