"""A learner whose parameters are the weights of tile-coded features."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from playground import limits
from playground.agents.learning.hyperparameters import INITIAL_Q
from playground.agents.learning.learner import INTERPRETED_STEP_COUNT, Learner
from playground.agents.learning.linear.loop import Algorithm
from playground.agents.learning.linear.model import FAMILY, LinearModel, build_linear_policy
from playground.agents.learning.linear.tiles import (
    MAX_JOINT_COMPONENT_COUNT,
    MAX_TILE_COUNT,
    MAX_TILING_COUNT,
    Tilings,
)
from playground.agents.learning.samplers import can_compile_world
from playground.agents.learning.settings import (
    Setting,
    Settings,
    build_integer_type,
    require_resumed_value,
)
from playground.agents.learning.trainer import create_world_rng
from playground.agents.networks.features import (
    MAX_SCALED_BOUND,
    VectorEncoder,
    create_encoder,
    find_observation_bounds,
)
from playground.agents.networks.policy import NetworkPolicy
from playground.errors import LevelError
from playground.formats.parameter_file import AgentParameters, report_damage
from playground.games.level import Level
from playground.mdp.arrays import Floats, Ints
from playground.mdp.policy import ValueEstimates

COMPILED_STEP_COUNT = 1_000_000  # the default length of a run whose whole loop is compiled
UNBOUNDED_RADIUS = 3.0  # the tiles of an unbounded component reach this far on each side of 0
DEFAULT_HASH_SIZE, DEFAULT_HASHED_WEIGHT_COUNT = 2**16, 2**19


def _declare_count(name: str, maximum: int, help_text: str) -> Setting[int]:
    value_type = build_integer_type(1, maximum)
    return Setting(name, value_type, "N", help_text, is_parameter=True, starts_new_run=True)


TILINGS = _declare_count("tilings", MAX_TILING_COUNT, "The number of displaced grids.")
TILES = _declare_count("tiles", MAX_TILE_COUNT, "The tiles across each component.")
HASH_SIZE = _declare_count(
    "hash_size", limits.NETWORK_PARAMETERS, "More tiles than this are hashed to as many features."
)
TILING_SETTINGS = TILINGS, TILES, HASH_SIZE


class LinearAgent(Protocol):
    """The arrays of an algorithm that its trainer reads, to explain a step."""

    @property
    def action_values(self) -> Floats: ...

    @property
    def counts(self) -> Ints: ...


class LinearLearner(Learner):
    has_parameters = True
    model: LinearModel
    algorithm: Algorithm

    def __init__(self, level: Level) -> None:
        super().__init__(level)
        self.encoder = encoder = create_encoder(level)
        if isinstance(encoder, VectorEncoder):  # the tilings do the scaling
            zeros = np.zeros_like(encoder.offsets)
            self.encoder = VectorEncoder(self.world, zeros, zeros + 1)
        self._resumed_model: LinearModel | None = None

    @property
    def default_step_count(self) -> int:
        return COMPILED_STEP_COUNT if can_compile_world(self.encoder) else INTERPRETED_STEP_COUNT

    def resume_from_parameters(self, agent: AgentParameters) -> None:
        if agent.family != FAMILY:
            super().resume_from_parameters(agent)
        with report_damage():
            policy = build_linear_policy(agent, self.level, self.title)
        self.encoder, self._resumed_model = policy.encoder, policy.network

    def configure(self, settings: Settings) -> None:
        """One-hot features have no tilings to set, and a resumed agent has its own."""
        counts: dict[Setting[object], object] = dict(
            zip(TILING_SETTINGS, self._choose_tiling_counts(), strict=True)
        )
        for setting, count in counts.items():
            if settings.get_value(setting) is not None and self.encoder.is_one_hot:
                message = f"{setting.name} is not used: {self.level.id} has one-hot features."
                hint = "Leave it out or, on a grid or a board, add --set observation=planes."
                raise LevelError(f"{message} {hint}", setting.key_path[:1])
            if self._resumed_model is not None:
                require_resumed_value(settings, setting, count)
        super().configure(settings if self.encoder.is_one_hot else settings.with_defaults(counts))

    def initialize(self) -> None:
        if (resumed := self._resumed_model) is not None:
            self.model = LinearModel(resumed.tilings, resumed.weights.copy())
            return
        tilings, action_count = self._build_tilings(), len(self.level.actions)
        weight_count = max(tilings.feature_count, tilings.tile_count * len(tilings.lows))
        hint = "Use fewer tiles or a smaller hash_size, or --set observation=planes."
        limits.require_within(
            weight_count * action_count, limits.NETWORK_PARAMETERS, "weights", hint
        )
        weights = np.zeros((tilings.feature_count, action_count))
        if initial_q := self.settings.get_value(INITIAL_Q):
            weights[: tilings.joint_feature_count] = initial_q / tilings.tiling_count
        self.model = LinearModel(tilings, weights)

    @abstractmethod
    def create_agent(self) -> LinearAgent:
        """Return the first argument of the functions of `algorithm`, after `initialize`."""

    def get_policy(self) -> NetworkPolicy[LinearModel]:
        """It has its own copy of the weights, so further training does not change it."""
        return build_linear_policy(self.export_policy(), self.level, self.title)

    def export_policy(self) -> AgentParameters:
        return self.model.export_parameters(self.level, self.encoder)

    def estimate_values(self, states: Sequence[Hashable]) -> ValueEstimates:
        return NetworkPolicy(self.encoder, self.model, True, self.title).estimate_values(states)

    def _choose_tiling_counts(self) -> tuple[int, int, int]:
        """Return the defaults of `TILING_SETTINGS`. More components get coarser tiles."""
        if self._resumed_model is not None:
            tilings = self._resumed_model.tilings
            return tilings.tiling_count, tilings.tile_count, tilings.hash_size
        size = self.encoder.size
        if self.encoder.is_one_hot:
            return 1, size, size + 1
        hash_size = min(DEFAULT_HASH_SIZE, DEFAULT_HASHED_WEIGHT_COUNT // len(self.level.actions))
        if size <= MAX_JOINT_COMPONENT_COUNT:
            return 8, 8 if size <= 2 else 6 if size <= 4 else 4, hash_size
        lows, highs = self._compute_bounds()
        return 1, 2 if (highs - lows <= 1).all() else 8, hash_size

    def _build_tilings(self) -> Tilings:
        if self.encoder.is_one_hot:
            bounds = np.zeros(1), np.full(1, float(self.encoder.size))
            return Tilings(*bounds, *self._choose_tiling_counts(), np.zeros(0))
        start_observation = np.zeros(0)
        if self.encoder.size > MAX_JOINT_COMPONENT_COUNT:
            start_state = self.world.reset(create_world_rng(0))
            start_observation = np.array(self.encoder.encode_state(start_state), float)
        tiling_count, tile_count, hash_size = (
            self.get_setting(setting) for setting in TILING_SETTINGS
        )
        counts = tiling_count, tile_count, hash_size
        return Tilings(*self._compute_bounds(), *counts, np.nan_to_num(start_observation))

    def _compute_bounds(self) -> tuple[Floats, Floats]:
        bounds = find_observation_bounds(self.level)
        assert bounds is not None
        lows, highs = (np.array(bound, float).ravel() for bound in bounds)
        lows = np.where(lows < -MAX_SCALED_BOUND, np.minimum(highs, 0) - UNBOUNDED_RADIUS, lows)
        highs = np.where(highs > MAX_SCALED_BOUND, np.maximum(lows, 0) + UNBOUNDED_RADIUS, highs)
        return lows, highs
