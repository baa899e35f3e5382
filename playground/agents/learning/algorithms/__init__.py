"""One module per algorithm, after Sutton and Barto, Reinforcement Learning, 2nd edition."""
