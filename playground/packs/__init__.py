"""Packs of levels: loading and editing them, their tasks, and the player's progress."""
