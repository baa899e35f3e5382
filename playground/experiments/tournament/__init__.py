"""A round-robin tournament: each pair of policies plays on both sides of a board."""
