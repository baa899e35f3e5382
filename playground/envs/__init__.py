"""Levels as Gymnasium environments. Importing this package registers their ids with Gymnasium."""

from playground.envs.factory import make, make_vec

__all__ = ["make", "make_vec"]
