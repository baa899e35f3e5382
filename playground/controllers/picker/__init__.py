"""Choosing a policy, an opponent, an agent, a recording or a level on the screen."""
