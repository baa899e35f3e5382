"""The state and behaviour of the level editor."""
