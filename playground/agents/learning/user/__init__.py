"""Adapters for users' update rules and learner classes."""
