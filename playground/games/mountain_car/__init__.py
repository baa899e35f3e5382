"""Mountain Car."""
