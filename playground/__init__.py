"""A terminal game and training playground for reinforcement learning.

>>> import playground as pg
>>> round(pg.solve("lake/classic").start_value, 3)
0.596
"""

import sys

# An old Python must reach this check, so the module has no `lazy import` statement.
if sys.version_info < (3, 15):
    sys.exit(f"rl-playground needs Python 3.15 or later, and this is {sys.version.split()[0]}.")

# Each module is imported at the first use of one of its names.
__lazy_modules__ = [
    "playground.api.level_check",
    "playground.api.diagnosis",
    "playground.api.evaluation",
    "playground.api.episodes",
    "playground.api.comparison",
    "playground.api.pictures",
    "playground.api.prediction",
    "playground.api.screens",
    "playground.api.solver",
    "playground.api.sweeps",
    "playground.api.training",
    "playground.envs.factory",
    "playground.errors",
    "playground.formats.level_loader",
    "playground.games.graph.arrays",
    "playground.games.level",
    "playground.packs.pack",
]

from playground.api.comparison import compare
from playground.api.diagnosis import diagnose
from playground.api.episodes import load_episode, review, rollout, save_episode
from playground.api.evaluation import evaluate
from playground.api.level_check import check
from playground.api.pictures import save_image
from playground.api.prediction import predict
from playground.api.screens import play, watch
from playground.api.solver import solve
from playground.api.sweeps import sweep
from playground.api.training import train
from playground.envs.factory import make, make_vec
from playground.errors import InputError
from playground.formats.level_loader import load
from playground.games.graph.arrays import from_arrays
from playground.games.level import Level
from playground.packs.pack import load_pack

__all__ = [
    "InputError",
    "Level",
    "check",
    "compare",
    "diagnose",
    "evaluate",
    "from_arrays",
    "load",
    "load_episode",
    "load_pack",
    "make",
    "make_vec",
    "play",
    "predict",
    "review",
    "rollout",
    "save_episode",
    "save_image",
    "solve",
    "sweep",
    "train",
    "watch",
]
