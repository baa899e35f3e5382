"""The multi-armed bandit."""
