"""Trains every combination of learners, settings and level keys on several seeds."""
