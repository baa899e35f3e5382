"""Bandit learners: the loop that feeds them, and their saved form."""
