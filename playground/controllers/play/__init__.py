"""Playing, watching and replaying episodes."""
