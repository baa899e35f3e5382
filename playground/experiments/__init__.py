"""Measurements over many episodes or runs: policy evaluation, rankings and sweeps."""
