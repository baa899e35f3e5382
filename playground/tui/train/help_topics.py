"""The training screen's help for the learners that are not tabular control, by their kind."""

_APPROXIMATION_TOPICS = (
    (
        "The board",
        "v shows the agent's estimate of V, x of Q, and b its policy. An agent with no Q shows each"
        " action's probability under both x and b. Where there is a model, c subtracts the exact"
        " optimal values, and ! marks a most probable action that is not optimal.",
    ),
    (
        "The plots",
        "Returns are those of the training episodes, exploration included. Where there is a model,"
        " the policy's value is exact, and the RMS (root-mean-square) error is that of the"
        " estimated V against V*, over all the states with a decision. The loss is half the mean"
        " squared error between an estimate and its target; it need not fall, since the targets"
        " move. Entropy measures how random the policy is, and is 0 for a deterministic one. Tab"
        " shows the plots that do not fit.",
    ),
)

HELP_TOPICS_BY_KIND = frozendict(
    linear=(
        (
            "Tile coding",
            "The agent has no table. Several displaced grids cover the observation, and Q(S,A) is"
            " the sum of one weight from each, so an update also changes Q in nearby states. Press"
            " > for maximum speed, and f to change the settings.",
        ),
        (
            "The update",
            "The TD target is the reward R plus γ times Q of the next state and action. The active"
            " weights together move Q(S,A) by the learning rate α times the TD error, which is the"
            " target minus Q(S,A). Weights that were active recently have an eligibility trace,"
            " which decays by γλ at each step, and they move in proportion to it.",
        ),
        *_APPROXIMATION_TOPICS,
    ),
    neural=(
        (
            "Neural learners",
            "The agent has no table. A network computes its estimates from the observation, so an"
            " update changes them in every state. It stores several steps, and then takes gradient"
            " steps on a batch of them. Press > for maximum speed, and f to change the settings.",
        ),
        (
            "The update",
            "DQN moves Q(S,A) towards the TD target on a batch of replayed steps; Q⁻ is an older"
            " copy of its network. The others are policy-gradient methods. Their actor raises the"
            " log probability of each action in proportion to a weight: the return G, or the"
            " advantage, which is how much better the action did than V(S), the critic's estimate.",
        ),
        *_APPROXIMATION_TOPICS,
    ),
    prediction=(
        (
            "Prediction",
            "The policy is fixed. The agent follows it, and estimates V(S), the expected return"
            " from each state, from the rewards alone. Press > for maximum speed, and f to change"
            " the method, which is the field learner, or the policy, which is among the params.",
        ),
        (
            "The update",
            "V(S) moves towards a target by the learning rate α times their difference. TD(0)"
            " uses the next reward and its own estimate of the next state, which is called"
            " bootstrapping. Monte Carlo waits for the whole return. n-step TD and TD(λ) lie"
            " between the two.",
        ),
        (
            "The error",
            "The RMS (root-mean-square) error is against the exact values, over the non-terminal"
            " states that the policy can reach. c shows each state's error. Where values are drawn"
            " as bars, a dot marks the true one. Earlier runs stay on the plots.",
        ),
    ),
    bandit=(
        (
            "Bandit learners",
            "The agent starts each episode knowing nothing, and must find the best arm while it"
            " collects rewards. The board shows the current episode: each arm's rewards, its true"
            " mean, which the agent never sees, and the agent's estimate Q or preference H.",
        ),
        (
            "The plots",
            "Both are by step of an episode, as means over the episodes so far. Regret is the"
            " expected reward lost by not pulling the best arm, summed over the steps. An optimal"
            " action is a pull of that arm. Earlier runs stay, each ending in its number.",
        ),
    ),
)
