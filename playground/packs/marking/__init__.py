"""Marks a class: every submitted policy on every level of a pack."""
