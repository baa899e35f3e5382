"""Advances and monitors a training run for the training screen."""
