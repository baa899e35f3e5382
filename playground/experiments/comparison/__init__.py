"""Compares a user's V or Q with the exact one, and explains a difference."""
