"""Gymnasium environments as levels: `gym:ID`."""
