"""The fast solver: optimal values and an optimal policy, with an error bound."""
