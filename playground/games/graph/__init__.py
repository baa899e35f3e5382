"""Any finite MDP, given as a list of transitions."""
