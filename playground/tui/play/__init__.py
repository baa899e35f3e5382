"""Playing, watching and replaying: one screen, with different hands on the controls."""
