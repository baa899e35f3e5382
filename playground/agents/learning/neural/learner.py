"""A learner whose parameters are neural networks."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from playground import limits
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.learner import DIVERGENCE_FACTOR, DivergenceError, Learner
from playground.agents.learning.neural.experience import ExperienceBuffer, measure_transition_bytes
from playground.agents.learning.neural.selection import Candidate, select_checkpoint
from playground.agents.learning.neural.settings import (
    ACTIVATION,
    CHECKPOINTS,
    HIDDEN_SIZES,
    MAX_GRADIENT_NORM,
)
from playground.agents.learning.settings import Setting, Settings, require_resumed_value
from playground.agents.networks.features import (
    create_encoder,
    export_encoder,
    restore_encoder,
)
from playground.agents.networks.network import Architecture, Network
from playground.agents.networks.optimizer import Adam
from playground.agents.networks.policy import (
    FAMILY,
    NetworkPolicy,
    build_network_policy,
    restore_network,
)
from playground.agents.networks.trainable import TrainableNetwork
from playground.agents.policies.parametric import BOTH_SIDES_OPTION
from playground.formats.parameter_file import AgentParameters, Arrays, report_damage
from playground.games.level import Level
from playground.mdp.policy import ValueEstimates

BASE_PROBLEM_SIZE = 8  # features times actions, as in Cart-Pole
MIN_CHECKPOINT_INTERVAL = 2000  # steps, so that a short run is not outlasted by its tests


class NeuralLearner(Learner):
    """Its trainer takes the steps of `plan_steps`, stores them, and calls `receive_steps`."""

    defaults: ClassVar[Mapping[Setting[object], object]]  # its keys are the declared settings
    one_hot_defaults: ClassVar[Mapping[Setting[object], object]] = frozendict()  # override those
    self_play_defaults: ClassVar[Mapping[Setting[object], object]] = frozendict()  # for planes
    step_count_range: ClassVar[tuple[int, int]]  # of a run's default length
    network_names: ClassVar[tuple[str, ...]]  # the first selects the actions

    buffer: ExperienceBuffer

    has_parameters = True
    exploration_hint = (
        "Train for longer, explore more (a higher epsilon or entropy_weight), or raise max_steps."
    )

    def __init_subclass__(cls) -> None:
        if "defaults" in vars(cls):
            cls.declared_settings = tuple(cls.defaults)

    def __init__(self, level: Level) -> None:
        super().__init__(level)
        self.encoder = create_encoder(level)
        self.networks: dict[str, TrainableNetwork] = {}
        self.step_count = self.episode_count = self.update_count = 0
        self.max_reward = 0.0  # the largest magnitude so far
        self.preferences = np.zeros((1, len(level.actions)))  # the outputs at the latest step
        self._resumed_networks: dict[str, Network] = {}
        self._result: AgentParameters | None = None  # the selected checkpoint, after the run
        self._result_note = ""
        self._checkpoints: list[Candidate] = []
        self._interval_index = 0  # of the latest checkpoint

    # Setting up

    @property
    def default_step_count(self) -> int:
        """It is proportional to the number of features times that of actions, within its range."""
        shortest, longest = self.step_count_range
        step_count = shortest * self.encoder.size * len(self.level.actions) // BASE_PROBLEM_SIZE
        return min(max(step_count, shortest), longest)

    @property
    def max_transition_count(self) -> int:
        """How many fit in the memory that is allowed for experience."""
        transition_bytes = measure_transition_bytes(self.encoder, len(self.level.actions))
        return limits.EXPERIENCE_BYTES // transition_bytes

    def resume_from_parameters(self, agent: AgentParameters) -> None:
        if agent.family != FAMILY or agent.options.get("policy_network") != self.network_names[0]:
            super().resume_from_parameters(agent)
        with report_damage():
            self.encoder = restore_encoder(agent, self.level)
            self._resumed_networks = {
                name: restore_network(agent, name, self.encoder, self._count_outputs(name))
                for name in self.network_names
            }
            if len({net.architecture.sizes[:-1] for net in self._resumed_networks.values()}) > 1:
                raise ValueError("its networks must have the same hidden sizes")

    def configure(self, settings: Settings) -> None:
        """A resumed network has its own architecture."""
        if network := self._resumed_networks.get(self.network_names[0]):
            sizes, activation, _ = network.architecture
            for setting, saved in ((HIDDEN_SIZES, sizes[1:-1]), (ACTIVATION, activation)):
                require_resumed_value(settings, setting, saved)
                settings = settings.with_value(setting, saved)
        if self.encoder.is_one_hot:
            settings = settings.with_defaults(self.one_hot_defaults)
        elif self.level.is_self_play:
            settings = settings.with_defaults(self.self_play_defaults)
        super().configure(settings.with_defaults(self.defaults))

    def initialize(self) -> None:
        seed = self.settings.seed or 0
        self.rng = np.random.default_rng([seed, 1])  # for the initial weights and the batches
        self.create_networks()
        if self._resumed_networks and self.get_setting(CHECKPOINTS) > 1:
            self._checkpoints.append(self._create_checkpoint())

    @abstractmethod
    def create_networks(self) -> None:
        """Call `add_network` for each of `network_names`, and create `buffer`."""

    def add_network[N: TrainableNetwork](self, name: str, network_type: type[N]) -> tuple[N, Adam]:
        """Return a new or a resumed network, and its optimiser."""
        sizes = self.encoder.size, *self.get_setting(HIDDEN_SIZES), self._count_outputs(name)
        architecture = Architecture(sizes, self.get_setting(ACTIVATION), self.encoder.is_one_hot)
        hint = "Use smaller hidden_sizes or, on a grid or a board, --set observation=planes."
        limits.require_within(
            architecture.parameter_count, limits.NETWORK_PARAMETERS, "parameters", hint
        )
        self.networks[name] = network = network_type(architecture)
        if name in self._resumed_networks:
            network.parameters[:] = self._resumed_networks[name].parameters
        else:
            network.initialize_weights(self.rng)
        return network, Adam(network, self.get_setting(MAX_GRADIENT_NORM))

    def check_batch_size(self, setting: Setting[int]) -> None:
        """Raise InputError if `setting` samples, with each layer's values, need too much memory."""
        sizes = self.networks[self.network_names[0]].architecture.sizes
        byte_count = 4 * self.get_setting(setting) * sum(sizes[self.encoder.is_one_hot :])
        hint = f"Use a smaller {setting.name}."
        limits.require_within(byte_count, limits.EXPERIENCE_BYTES, "bytes in a batch", hint)

    # Learning

    def build_behaviour(self) -> Hyperparameters:
        """Return the epsilon or the temperature with which it acts."""
        return self.hyperparameters

    @abstractmethod
    def plan_steps(self) -> tuple[int, bool]:
        """Return the steps until an update may be due, and whether an episode's end also counts."""

    def receive_steps(self, step_count: int, episode_count: int, latest_reward: float) -> None:
        """Only the latest reward can exceed `max_reward`. `episode_count` is the run's."""
        self.buffer.add_rows(step_count)
        self._result = None  # an interrupted run may continue
        self.step_count, self.episode_count = self.step_count + step_count, episode_count
        if not abs(latest_reward) <= self.max_reward:
            if not abs(latest_reward) <= limits.REWARD * 1000:
                self.report_divergence(f"the reward is {latest_reward:g}", "Check the rewards")
            self.max_reward = abs(latest_reward)
        self.learn_if_due()

    @abstractmethod
    def learn_if_due(self) -> None: ...

    @abstractmethod
    def explain_update(self) -> UpdateRecord:
        """Describe the latest step, and the update that followed it if there was one."""

    def apply_gradients(self, optimizer: Adam) -> None:
        if not math.isfinite(optimizer.apply_gradients(self.hyperparameters.alpha)):
            hint = "Use a smaller alpha, and check that every observation is finite"
            self.report_divergence("the gradient is NaN or inf", hint)

    def check_value(self, magnitude: float) -> None:
        """Report divergence if a value estimate is far beyond any return that the rewards allow."""
        horizon = 1 / (1 - self.gamma) if self.gamma < 1 else max(self.step_count, 1)
        max_return = max(self.max_reward * horizon, self._resumed_value_bound)
        if magnitude > DIVERGENCE_FACTOR * max_return:
            self.report_divergence(
                f"a value estimate has reached {magnitude:.3g}, but the rewards so far allow at"
                f" most {max_return:.3g}"
            )

    def report_divergence(self, cause: str, fix_hint: str = "Use a smaller alpha") -> None:
        self.has_diverged = True
        raise DivergenceError(
            f"{self.title} diverged at step {self.step_count:,}: {cause}. {fix_hint}."
        )

    @cached_property
    def _resumed_value_bound(self) -> float:
        """A resumed network may have learned from rewards that this run has yet to see."""
        if not (network := self._resumed_networks.get(self.network_names[-1])):
            return 0.0
        return sum(float(np.abs(array).sum()) for array in network.layers[-1])

    # The result

    def apply_schedules(self, fraction: float) -> None:
        """Also keep a checkpoint, at equal intervals."""
        super().apply_schedules(fraction)
        # A checkpoint holds each network twice at most: as arrays to save, and as a policy.
        byte_count = 2 * sum(network.parameters.nbytes for network in self.networks.values())
        checkpoint_count = min(self.get_setting(CHECKPOINTS), limits.EXPERIENCE_BYTES // byte_count)
        interval_index = int(fraction * checkpoint_count)
        latest_step = self._checkpoints[-1].step_count if self._checkpoints else 0
        is_due = self._interval_index < interval_index < checkpoint_count
        if is_due and self.step_count - latest_step >= MIN_CHECKPOINT_INTERVAL:
            self._interval_index = interval_index
            self._checkpoints.append(self._create_checkpoint())

    def finish_run(self) -> None:
        """Make the best checkpoint the result."""
        earlier, self._checkpoints = self._checkpoints, []
        if not earlier:
            return
        last, seed = self._create_checkpoint(), self.settings.seed or 0
        best = select_checkpoint(earlier, last, self.level, seed, self.episode_count)
        if best is not last:
            self._result = best.policy.agent
            self._result_note = (
                f"The result is the checkpoint of step {best.step_count:,}. Its mean discounted"
                f" return in {len(best.returns):,} test episodes was {best.mean_return:.4g}, and"
                f" the last one's was {last.mean_return:.4g}. --param checkpoints=1 keeps the last."
            )

    def list_final_notes(self, has_reward: bool) -> list[str]:
        return self.notes if self._result is None else [*self.notes, self._result_note]

    def get_policy(self) -> NetworkPolicy:
        """It has its own copy of the network, so further training does not change it."""
        return build_network_policy(self.export_policy(), self.level, self.title)

    def export_policy(self) -> AgentParameters:
        if self._result is not None:
            return self._result
        encoder_arrays, encoder_options = self._encoder_export
        arrays = dict(encoder_arrays)
        for name, network in self.networks.items():
            arrays |= network.export_arrays(name)
        options: dict[str, object] = {
            "activation": self.get_setting(ACTIVATION),
            "policy_network": self.network_names[0],
        }
        options |= {BOTH_SIDES_OPTION: True} if self.level.is_self_play else {}
        return AgentParameters.from_level(self.level, FAMILY, arrays, options | encoder_options)

    def estimate_values(self, states: Sequence[Hashable]) -> ValueEstimates:
        return self.get_policy().estimate_values(states)

    @cached_property
    def _encoder_export(self) -> tuple[Arrays, dict[str, object]]:
        return export_encoder(self.encoder, self.level)

    def _create_checkpoint(self) -> Candidate:
        policy = self.get_policy()
        policy.network = TrainableNetwork.from_layers(
            policy.network.layers, *policy.network.architecture[1:]
        )
        return Candidate(self.step_count, policy)

    def _count_outputs(self, network_name: str) -> int:
        return 1 if network_name == "critic" else len(self.level.actions)
