"""A pole on a cart, with the physics of Barto, Sutton and Anderson (1983) and of CartPole-v1."""

import math
from bisect import bisect_right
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

type CartPoleState = tuple[float, ...]
"""Position, velocity, angle and spin (angular velocity), in metres, radians and seconds."""

GRAVITY, CART_MASS, POLE_MASS, POLE_HALF_LENGTH = 9.8, 1.0, 0.1, 0.5
TOTAL_MASS, POLE_MOMENT = CART_MASS + POLE_MASS, POLE_MASS * POLE_HALF_LENGTH
FORCES = (-10.0, 10.0)  # by action
TIME_STEP = 0.02  # in seconds
START_RANGE = 0.05  # each component of the start state is within this of 0
LOSS = int(Ending.LOSS)

Distance = Annotated[float, Meta(ge=0.1, le=1000, description="metres, from 0.1 to 1,000")]
_COMPONENTS = "for the position, the velocity, the angle and the angular velocity"
Bins = Annotated[
    tuple[Annotated[int, Meta(ge=1, le=limits.STATES)], ...],
    Meta(min_length=4, max_length=4, description=f"four whole numbers from 1 up, {_COMPONENTS}"),
]
Ranges = Annotated[
    tuple[Annotated[float, Meta(ge=1e-6, le=1e6)], ...],
    Meta(min_length=4, max_length=4, description=f"four numbers above 0, {_COMPONENTS}"),
]


class CartPoleKeys(LevelKeys, kw_only=True, frozen=True):
    angle_limit: Annotated[float, Meta(ge=1, le=90, description="degrees, from 1 to 90")] = 12.0
    distance_limit: Distance = 2.4
    bins: Bins = (4, 4, 8, 8)
    ranges: Ranges = (2.4, 2.0, 0.21, 2.0)


@jitable
def integrate_step[T: (float, Floats)](
    state: Sequence[T] | Floats, force: T, cos: T, sin: T
) -> tuple[T, T, T, T]:
    """Apply one Euler step, to scalars or to arrays. `cos` and `sin` are those of the angle."""
    position, velocity, angle, spin = state[0], state[1], state[2], state[3]
    base_acceleration = (force + POLE_MOMENT * (spin * spin) * sin) / TOTAL_MASS
    inertia = POLE_HALF_LENGTH * (4 / 3 - POLE_MASS * (cos * cos) / TOTAL_MASS)
    angular_acceleration = (GRAVITY * sin - cos * base_acceleration) / inertia
    acceleration = base_acceleration - POLE_MOMENT * angular_acceleration * cos / TOTAL_MASS
    return (
        position + TIME_STEP * velocity,
        velocity + TIME_STEP * acceleration,
        angle + TIME_STEP * spin,
        spin + TIME_STEP * angular_acceleration,
    )


@jitable
def exceeds_limits(state: Sequence[float] | Floats, bounds: tuple[float, ...]) -> bool:
    """`bounds` are the limits of the distance and the angle. It also works on arrays."""
    return (abs(state[0]) > bounds[0]) | (abs(state[2]) > bounds[1])


@jitable
def sample_start_state(uniforms: Sequence[float] | Floats) -> CartPoleState:
    low, width = -START_RANGE, 2 * START_RANGE
    return (
        low + width * uniforms[0],
        low + width * uniforms[1],
        low + width * uniforms[2],
        low + width * uniforms[3],
    )


@jitable
def compute_step(
    state: Sequence[float] | Floats, action: int, bounds: tuple[float, ...]
) -> tuple[CartPoleState, float, int]:
    """Return the next state, the reward and the ending."""
    next_state = integrate_step(state, FORCES[action], math.cos(state[2]), math.sin(state[2]))
    return next_state, 1.0, LOSS if exceeds_limits(next_state, bounds) else 0


class CartPole(ContinuousWorld):
    """Tables discretise each component into equal bins. The outer bins are unbounded."""

    actions = ("left", "right")
    missing_model_reason = "its state is four real numbers, which no table can list"
    training_defaults = frozendict(
        steps=1_000_000, alpha=(0.2, 0.01), epsilon=(0.5, 0.05), initial_q=100
    )
    start_uniform_count = 4

    def __init__(self, keys: CartPoleKeys) -> None:
        super().__init__(tuple(-bound for bound in keys.ranges), keys.ranges, keys.bins)
        self.sample_start, self.compute_step = sample_start_state, compute_step
        self.distance_limit = distance_limit = keys.distance_limit
        self.angle_limit = angle_limit = keys.angle_limit * math.tau / 360
        self.constants = distance_limit, angle_limit
        self.bin_counts, self.ranges = keys.bins, keys.ranges
        self.bin_edges: list[list[float]] = [
            np.linspace(-bound, bound, count + 1)[1:-1].tolist()
            for count, bound in zip(keys.bins, keys.ranges, strict=True)
        ]
        # Twice the limits, so that the terminal observation is within the bounds too.
        max_speed = np.finfo(np.float32).max / 2
        high = [2 * max(distance_limit, 2.4), max_speed, 2 * max(angle_limit, 0.2), max_speed]
        self.observation_bounds = -np.array(high, np.float32), np.array(high, np.float32)
        self.typical_bounds = -np.array(keys.ranges), np.array(keys.ranges)
        self.batch = _CartPoleBatch(self)

    def reset_with_options(
        self, rng: UniformSource, options: Mapping[str, object]
    ) -> CartPoleState:
        """`low` and `high` bound each component of the start state, as in CartPole-v1."""
        low, high = read_start_bounds(options, -START_RANGE, START_RANGE)
        return tuple(low + (high - low) * rng() for _ in range(4))

    def has_failed(self, state: CartPoleState | Floats) -> bool:
        return exceeds_limits(state, self.constants)

    def get_observation_index(self, state: CartPoleState) -> int:
        """In Python this is several times faster than `find_bin`."""
        edges, bins = self.bin_edges, self.bin_counts
        index = bisect_right(edges[0], state[0]) * bins[1] + bisect_right(edges[1], state[1])
        index = index * bins[2] + bisect_right(edges[2], state[2])
        return index * bins[3] + bisect_right(edges[3], state[3])

    def get_info(self, state: CartPoleState) -> dict[str, object]:
        position, velocity, angle, spin = state
        return {"position": position, "velocity": velocity, "angle": angle, "spin": spin}


class _CartPoleBatch:
    def __init__(self, world: CartPole) -> None:
        self.world, self.forces = world, np.array(FORCES)

    def reset(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(-START_RANGE, START_RANGE, (count, 4))

    def step(self, states: Floats, actions: Ints) -> tuple[Floats, Floats, Bools]:
        forces, angles = self.forces.take(actions), states[:, 2]
        columns = np.array(integrate_step(states.T, forces, np.cos(angles), np.sin(angles)))
        return columns.T, np.ones(len(states)), np.asarray(self.world.has_failed(columns))

    def observe(self, states: Floats) -> NDArray[np.float32]:
        return states.astype(np.float32)
