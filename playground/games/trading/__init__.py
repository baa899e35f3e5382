"""Trading in a synthetic market."""
