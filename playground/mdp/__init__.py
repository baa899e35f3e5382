"""Markov decision processes: the model, episodes and exact solutions, with no game or screen.

To learn the subject, read in this order:

    model       states, actions, outcomes, and the Bellman backup
    world       the environment: `reset` and `step`
    policy      action selection
    episode     the agent-environment loop, and the return
    planning    value iteration and policy iteration, as in the textbook
    coaching    how a return splits into regret and randomness

`solver`, `evaluation` and `horizon` compute the same values at any size and any gamma, and
`solution` holds the optimal ones. `reachability` and `graph_search` ignore probabilities.
`sampling` samples a model. `remarks`, `inspection` and `replay` serve the screens. The rest are
utilities.
"""
