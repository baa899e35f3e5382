"""An underpowered car in a valley: Sutton and Barto, example 10.1, and MountainCar-v0."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from playground import limits
from playground.games.keys import LevelKeys
from playground.games.start_options import read_start_bounds
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.continuous import ContinuousWorld
from playground.mdp.jit import jitable
from playground.mdp.model import Ending
from playground.mdp.sampling import UniformSource

type CarState = tuple[float, ...]
"""Position, and velocity in position units per step."""

MIN_POSITION, MAX_POSITION, GOAL_POSITION = -1.2, 0.6, 0.5
MIN_START, MAX_START = -0.6, -0.4
MAX_SPEED = 0.07
FORCE, GRAVITY = 0.001, 0.0025
WIN = int(Ending.WIN)

Bins = Annotated[
    tuple[Annotated[int, Meta(ge=1, le=limits.STATES)], ...],
    Meta(
        min_length=2,
        max_length=2,
        description="two whole numbers from 1 up, for the position and the velocity",
    ),
]


class MountainCarKeys(LevelKeys, kw_only=True, frozen=True):
    bins: Bins = (32, 32)


@jitable
def sample_start_state(uniforms: Sequence[float] | Floats) -> tuple[float, float]:
    return MIN_START + (MAX_START - MIN_START) * uniforms[0], 0.0


@jitable
def compute_step(
    state: Sequence[float] | Floats, action: int, _: object
) -> tuple[CarState, float, int]:
    """Return the next state, the reward and the ending."""
    position, velocity = state[0], state[1]
    velocity += (action - 1) * FORCE - math.cos(3 * position) * GRAVITY
    velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
    position = min(max(position + velocity, MIN_POSITION), MAX_POSITION)
    if position == MIN_POSITION and velocity < 0:  # an inelastic collision with the wall
        velocity = 0.0
    return (position, velocity), -1.0, WIN if position >= GOAL_POSITION and velocity >= 0 else 0


def compute_heights(positions: Floats) -> Floats:
    """Return the height of the track, from -1 to 1. Gravity acts along its slope."""
    return np.sin(3 * positions)


class MountainCar(ContinuousWorld):
    """Tables discretise the position and the velocity into equal bins."""

    actions = ("left", "coast", "right")
    missing_model_reason = "its state is two real numbers, which no table can list"
    training_defaults = frozendict(
        steps=1_000_000, alpha=(0.5, 0.02), epsilon=(0.1, 0.0), initial_q=0
    )
    has_win_ending = True

    def __init__(self, keys: MountainCarKeys) -> None:
        super().__init__((MIN_POSITION, -MAX_SPEED), (MAX_POSITION, MAX_SPEED), keys.bins)
        self.sample_start, self.compute_step = sample_start_state, compute_step
        self.batch = _MountainCarBatch()

    def reset_with_options(self, rng: UniformSource, options: Mapping[str, object]) -> CarState:
        """`low` and `high` bound the start position, as in MountainCar-v0."""
        low, high = read_start_bounds(options, MIN_START, MAX_START)
        return low + (high - low) * rng(), 0.0

    def get_info(self, state: CarState) -> dict[str, object]:
        return {"position": state[0], "velocity": state[1]}


def normalize_state(state: CarState) -> tuple[float, float]:
    """Map the range of each component to [0, 1]."""
    position, velocity = state
    return (position - MIN_POSITION) / (MAX_POSITION - MIN_POSITION), velocity / MAX_SPEED / 2 + 0.5


class _MountainCarBatch:
    def reset(self, count: int, rng: np.random.Generator) -> Floats:
        return np.stack([rng.uniform(MIN_START, MAX_START, count), np.zeros(count)], axis=1)

    def step(self, states: Floats, actions: Ints) -> tuple[Floats, Floats, Bools]:
        """`compute_step` on arrays."""
        columns = np.empty((2, len(states)))
        positions, velocities = columns
        accelerations = (actions - 1.0) * FORCE - np.cos(3 * states[:, 0]) * GRAVITY
        np.minimum(np.maximum(states[:, 1] + accelerations, -MAX_SPEED), MAX_SPEED, out=velocities)
        np.minimum(np.maximum(states[:, 0] + velocities, MIN_POSITION), MAX_POSITION, out=positions)
        velocities[(positions == MIN_POSITION) & (velocities < 0)] = 0
        terminated = (positions >= GOAL_POSITION) & (velocities >= 0)
        return columns.T, np.full(len(states), -1.0), terminated

    def observe(self, states: Floats) -> NDArray[np.float32]:
        return states.astype(np.float32)
