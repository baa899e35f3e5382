"""Evaluates and ranks policies: exactly where there is a model, or else by simulation."""
