"""Cart-Pole."""
