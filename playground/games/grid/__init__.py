"""Frozen Lake and the mouse maze: one set of rules, with different tiles and looks."""
