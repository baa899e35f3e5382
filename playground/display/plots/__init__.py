"""The plots of each kind of result."""
