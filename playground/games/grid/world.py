"""A grid as a `World`: sampled from its model, or simulated if it has none."""

import math
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from threading import Lock
from typing import NamedTuple, Self, cast

import numpy as np

from playground import limits
from playground.errors import InputError
from playground.games.grid import rules, trace
from playground.games.grid.dense import DenseBuilder
from playground.games.grid.layout import Layout
from playground.games.grid.state import AGENT, Fields, GridState, LongMask, StateTable
from playground.games.grid.tables import ACTIONS, GridTables, build_tables
from playground.mdp.arrays import Ints
from playground.mdp.model import Ending, Model, Outcome
from playground.mdp.sampling import OutcomeSampler, UncachedSampler, UniformSource
from playground.mdp.world import World
lazy from playground.games.grid.dynamics import build_dynamics
lazy from playground.games.grid.factors import StateFactor, list_state_factors
lazy from playground.games.grid.planes import PlaneEncoder, Planes
lazy from playground.games.grid.simulation import Simulator
lazy from playground.mdp.enumeration import (
    ModelTooLargeError,
    describe_state_limit,
    enumerate_model,
)
lazy from playground.mdp.solution import ProgressCallback

type State = int | Fields
"""An index into the model or, in a world that has none, the state's fields."""

MAX_IMMEDIATE_MOVE_COUNT = 6_000  # interpreting these takes about 50 ms
_enumeration_lock = Lock()  # long enumerations run one at a time, which bounds their memory


class _Compilation(NamedTuple):
    model: Model | None
    table: StateTable | None = None  # None in the numbering of `StateCodec`
    missing_model_reason: str = ""


class GridWorld(World[State]):
    """An outcome's event is the executed move, which differs from the action after a slip."""

    event_name = "move"
    is_rewindable = True
    sight: int | None = None

    def __init__(self, layout: Layout, is_simulated: bool = False) -> None:
        self.layout, self.codec, self.state_format = layout, layout.codec, layout.state_format
        self.actions, self.is_simulated = ACTIONS[: layout.keys.moves], is_simulated
        self.has_mutable_info = layout.is_dynamic
        self._compilation: _Compilation | None = None
        if is_simulated:
            self._compilation = _Compilation(None, None, "its states are still being counted")

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """Nothing in it changes, so copies of an environment share its arrays."""
        return self

    # Episodes.

    def reset(self, rng: UniformSource) -> State:
        if self._sampler is not None:
            return self._sampler.sample_start(rng)
        cells = self.layout.start_cells
        return cells.item(int(rng() * len(cells))), *self.layout.start_fields[1:]

    def step(self, state: State, action: int, rng: UniformSource) -> Outcome[State]:
        if (sampler := self._sampler) is not None:
            return sampler.sample_outcome(state, action, rng)  # type: ignore[arg-type, return-value]
        return self._simulator.sample_outcome(state, action, rng())  # type: ignore[arg-type, return-value]

    @cached_property
    def _sampler(self) -> OutcomeSampler | None:
        if self.model is None:
            return None
        return (UncachedSampler if self.layout.is_dynamic else OutcomeSampler)(self.model)

    @cached_property
    def tables(self) -> GridTables:
        return build_tables(self.layout)

    @cached_property
    def _simulator(self) -> Simulator:
        return Simulator(self.tables)

    @property
    def _grid(self) -> GridTables:
        return self._simulator.grid

    # The model.

    @cached_property
    def model(self) -> Model | None:
        return self.prepare_model()

    @property
    def is_model_ready(self) -> bool:
        if self._compilation is not None:
            return True
        if self.layout.has_dense_states:
            return self._dense_builder.cost <= MAX_IMMEDIATE_MOVE_COUNT
        branch_count = 2 ** (len(self.layout.enemy_cells) + self.layout.can_slip)  # typically
        move_count = self.max_state_count * len(self.actions) * branch_count
        return move_count <= MAX_IMMEDIATE_MOVE_COUNT or self._is_first_step_past_limit

    @cached_property
    def _is_first_step_past_limit(self) -> bool:
        if rules.MAX_ENEMY_MOVE_COUNT ** len(self.layout.enemy_cells) <= limits.STATES:
            return False
        count_successors, start = self._simulator.count_successors, self.layout.start_fields
        return any(count_successors(start, a) > limits.STATES for a in range(len(self.actions)))

    def prepare_model(self, progress: ProgressCallback | None = None) -> Model | None:
        if self.is_model_ready:
            self._compilation = self._compilation or self._compile(progress)
        else:
            with _enumeration_lock:
                self._compilation = self._compilation or self._compile(progress)
        return self._compilation.model

    def _compile(self, progress: ProgressCallback | None) -> _Compilation:
        if self.layout.has_dense_states:
            model = self._dense_builder.build_model(progress)
            vars(self).pop("_dense_builder", None)
            return _Compilation(model)
        if self._is_first_step_past_limit:
            return _Compilation(None, None, describe_state_limit(limits.STATES))
        try:
            model, states = enumerate_model(build_dynamics(self.layout, self.tables), progress)
        except ModelTooLargeError as error:
            return _Compilation(None, None, str(error))
        return _Compilation(model, StateTable(states))

    def with_start_state(self, state: int) -> Self:
        model = self._require_model("numbered states")
        world = copy(self)
        world.start_state, world.model = state, model.with_start_state(state)
        world._compilation = self._get_compilation()._replace(model=world.model)
        vars(world).pop("_sampler", None)
        return world

    @cached_property
    def _dense_builder(self) -> DenseBuilder:
        return DenseBuilder(self.layout, self.tables)

    @cached_property
    def state_table(self) -> StateTable | None:
        """The fields of the model's states, unless their numbering is that of `StateCodec`."""
        return None if self.layout.has_dense_states else self._get_compilation().table

    def _get_compilation(self) -> _Compilation:
        self.prepare_model()
        assert self._compilation is not None
        return self._compilation

    @property
    def missing_model_reason(self) -> str:  # type: ignore[override]
        return self._get_compilation().missing_model_reason

    def _require_model(self, purpose: str) -> Model:
        if self.model is None:
            raise InputError(f"This level has no {purpose}, because {self.missing_model_reason}.")
        return self.model

    def list_state_factors(self) -> list[StateFactor]:
        return list_state_factors(self.layout)

    @cached_property
    def max_state_count(self) -> int:
        """An upper bound on the reachable states."""
        counts = (factor.value_count for factor in self.list_state_factors())
        return math.prod(counts) + len(self.codec.exit_endings)

    @property
    def has_win_ending(self) -> bool:
        """Read from the tiles, because a goal that never unlocks is a wall in the model."""
        return any(tile.ends == "win" or tile.target for tile in self.layout.used_tiles.values())

    # Observations.

    @property
    def is_tabular(self) -> bool:
        return (self.layout.has_dense_states and not self.is_simulated) or self.model is not None

    @property
    def observation_count(self) -> int:
        return self._require_model("table of states").state_count

    @cached_property
    def observes_planes(self) -> bool:
        if self.layout.keys.observation == "index" and not self.is_simulated:
            self._require_model('observation = "index"')
        return self.layout.keys.observation == "planes" or not self.is_tabular

    @cached_property
    def plane_encoder(self) -> PlaneEncoder:
        return PlaneEncoder(self.layout, self.sight)

    @property
    def plane_names(self) -> tuple[str, ...]:
        return self.plane_encoder.names

    @property
    def observation_bounds(self) -> tuple[Planes, Planes] | None:  # type: ignore[override]
        if not self.observes_planes:
            return None
        shape = self.plane_encoder.shape
        return np.zeros(shape, np.float32), np.ones(shape, np.float32)

    def get_observation(self, state: State) -> int | Planes:
        if self.observes_planes:
            return self.plane_encoder.encode_state(self.get_fields(state))
        return self.get_observation_index(state)

    def get_observation_index(self, state: State) -> int:
        if isinstance(state, tuple):
            self._require_model("table of states")
        return cast("int", state)

    def get_info(self, state: State) -> dict[str, object]:
        layout, width = self.layout, self.layout.width
        if layout.has_dense_states and not self.is_simulated:
            return self.codec.decode_info(state, width)  # type: ignore[arg-type]
        fields, state_format = self.get_fields(state), self.state_format
        is_on_map = fields[AGENT] < layout.cell_count
        row, column = divmod(fields[AGENT], width) if is_on_map else (-1, -1)
        eaten_mask = state_format.get_eaten_mask(fields) if state_format.word_count else 0
        if len(layout.edible_cells) > 63:
            eaten_mask = LongMask(eaten_mask)
        info: dict[str, object] = {"row": row, "column": column, "eaten": eaten_mask}
        if layout.is_dynamic:
            has_gates = is_on_map and layout.gate_characters
            gates = trace.list_open_gates(layout, fields) if has_gates else ()
            boxes, enemies = fields[state_format.box_fields], fields[state_format.enemy_fields]
            info["boxes"] = [divmod(cell, width) for cell in boxes] if is_on_map else []
            info["enemies"] = [divmod(cell, width) for cell in enemies] if is_on_map else []
            info["open_gates"] = [divmod(cell, width) for cell in gates]
        return info

    # What a state holds.

    def get_fields(self, state: State) -> Fields:
        if isinstance(state, tuple):
            return state
        if (table := self.state_table) is not None:
            return tuple(table.states[state].tolist())
        if not self.codec.is_on_map(state := int(state)):
            return self.state_format.encode_exit(self.codec.decode_exit(state))
        return self.state_format.encode_state(self.codec.decode_state(state))

    def is_on_map(self, state: State) -> bool:
        """False once the agent has left by an exit tile that ends the episode."""
        return self.get_fields(state)[AGENT] < self.layout.cell_count

    def get_exit_ending(self, state: State) -> Ending:
        return Ending(self.get_fields(state)[AGENT] - self.layout.cell_count)

    def decode_state(self, state: State) -> GridState:
        """The result is meaningless for a state that is not on the map."""
        return self.state_format.decode_state(self.get_fields(state))

    def encode_state(self, state: GridState) -> State | None:
        """Return None if the model numbers only its reachable states, and this is not one."""
        if self.layout.has_dense_states and not self.is_simulated:
            return self.codec.encode_state(state)
        fields = self.state_format.encode_state(state)
        if self.state_table is None:
            return fields
        index = self.state_table.find_cell_states(fields, self.layout.cell_count)[state.agent_cell]
        return None if index < 0 else int(index)

    def find_cell_states(self, state: State) -> Ints:
        """By cell: the state with the agent there and all else as in `state`, or -1."""
        self._require_model("numbered states")
        if self.state_table is None:
            return self.codec.indices[self.decode_state(state).eaten_mask]
        return self.state_table.find_cell_states(self.get_fields(state), self.layout.cell_count)

    @cached_property
    def agent_cells(self) -> Ints:
        """By state: the agent's cell, or -1 off the map."""
        self._require_model("numbered states")
        if self.state_table is None:
            return self.codec.join_layers(self.codec.indices % self.codec.cell_count, -1)
        cells = self.state_table.states[:, AGENT]
        return np.where(cells < self.layout.cell_count, cells, -1)

    def get_box_cells(self) -> Ints:
        """By [state, box], in ascending order. They are meaningless off the map."""
        if self.state_table is None:
            return np.zeros((self._require_model("numbered states").state_count, 0), np.int32)
        return self.state_table.states[:, self.state_format.box_fields]

    def is_blocked(self, state: State, cell: int) -> bool:
        """Return whether `cell` is a wall, a locked door or a closed gate in `state`."""
        fields = cast("Ints", self.get_fields(state))
        return rules.is_blocked(self._grid, fields, rules.get_tile(self._grid, fields, cell))

    def list_cleared_cells(self, state: State) -> Sequence[int]:
        """Return the cells of the eaten tiles and the unlocked doors, which look like floor."""
        layout, eaten_mask = self.layout, self.state_format.get_eaten_mask(self.get_fields(state))
        if not eaten_mask:
            return []
        cells = layout.find_eaten_cells(eaten_mask), layout.find_unlocked_cells(eaten_mask)
        return sorted(set(np.concatenate(cells).tolist()))

    def list_open_gates(self, state: State) -> list[int]:
        return trace.list_open_gates(self.layout, self.get_fields(state))

    # What happens in a step.

    def get_landing_cell(self, state: State, move: int) -> int:
        """Return the cell where `move` ends, before the tile there takes effect."""
        return trace.trace_path(self._grid, self.get_fields(state), move).landing_cell

    def trace_step(self, state: State, move: int, next_state: State) -> trace.StepTrace:
        fields, next_fields = self.get_fields(state), self.get_fields(next_state)
        return trace.trace_step(self.layout, self._grid, fields, move, next_fields)
