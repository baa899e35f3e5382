"""Finite-horizon optimal values, by backward induction."""
