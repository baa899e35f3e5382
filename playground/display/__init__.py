"""Results as figures and as notebook output. `displayable.py` is the entry point."""
