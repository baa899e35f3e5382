"""Deep Q-network (Mnih et al., 2015): Q-learning with a network in place of the table.

Two devices keep it stable. Each update uses a random batch of past transitions (experience replay),
and its targets come from a copy of the network that is refreshed only at intervals. With double
targets (van Hasselt et al., 2016) the online network selects the next action and that copy values
it, which removes the upward bias of a maximum over noisy estimates.
"""

import numpy as np

from playground import limits
from playground.agents.learning.explanation import (
    UpdateRecord,
    classify_choice,
    format_td_target,
    format_value,
)
from playground.agents.learning.hyperparameters import ALPHA, EPSILON
from playground.agents.learning.neural import settings
from playground.agents.learning.neural.experience import ExperienceBuffer, Transitions
from playground.agents.learning.neural.learner import NeuralLearner
from playground.agents.learning.neural.settings import BATCH_SIZE, Interval, declare_parameter
from playground.agents.learning.neural.value_network import ValueNetwork
from playground.agents.learning.settings import STEPS, Schedule, Setting, Settings
from playground.agents.learning.tabular.learner import choose_gamma
from playground.agents.networks.features import Float32s
from playground.agents.networks.trainable import compile_kernel
from playground.games.keys import Flag
from playground.mdp.arrays import Floats, Ints

DEFAULT_BUFFER_SIZE = 100_000

DOUBLE: Setting[bool] = declare_parameter("double", Flag, "Whether it uses double targets.")
BUFFER_SIZE: Setting[int] = declare_parameter(
    "buffer_size", Interval, "The transitions that are kept for replay."
)
WARMUP_STEPS: Setting[int] = declare_parameter(
    "warmup_steps", Interval, "The steps that are collected before the first update."
)
UPDATE_INTERVAL: Setting[int] = declare_parameter(
    "update_interval", Interval, "The steps between gradient steps."
)
TARGET_INTERVAL: Setting[int] = declare_parameter(
    "target_interval", Interval, "The steps between copies to the target network."
)


def compute_td_targets(
    batch: Transitions,
    selecting_q: Float32s,
    target_q: Float32s,
    gamma: float,
    scale: float,
    targets: Floats,
) -> None:
    """Fill `targets` with R + gamma * target_q(S', the legal action that maximises selecting_q).

    The targets and the action values are in units of `scale`.
    """
    for sample in range(len(targets)):
        best = -1
        for action in range(target_q.shape[1]):
            is_better = best < 0 or selecting_q[sample, action] > selecting_q[sample, best]
            if is_better and batch.next_action_masks[sample, action]:
                best = action
        next_value = 0.0 if batch.terminated[sample] else target_q[sample, best]
        targets[sample] = batch.rewards[sample] / scale + gamma * next_value


def compute_td_loss(
    q: Float32s, actions: Ints, targets: Floats, gradients: Float32s
) -> tuple[float, float]:
    """Return half the mean squared TD error, and the largest |Q(S, A)|.

    Also set `gradients` to d loss / d `q`. The paper clips each error, which would make rare
    outcomes, such as the end of a long episode, count for too little.
    """
    loss = max_magnitude = 0.0
    for sample in range(len(q)):
        value = q[sample, actions[sample]]
        error = value - targets[sample]
        loss += error * error / 2
        gradients[sample, actions[sample]] = error / len(q)
        max_magnitude = max(max_magnitude, abs(value))
    return loss / len(q), max_magnitude


class Dqn(NeuralLearner):
    title = "DQN"
    network_names = ("q",)
    step_count_range = 80_000, 80_000
    defaults = frozendict(
        {
            ALPHA: Schedule(0.002, 0.0003),
            EPSILON: Schedule(0.5, 0.02),
            DOUBLE: True,
            BATCH_SIZE: 64,
            BUFFER_SIZE: DEFAULT_BUFFER_SIZE,
            WARMUP_STEPS: 500,
            UPDATE_INTERVAL: 4,
            TARGET_INTERVAL: 250,
            settings.HIDDEN_SIZES: (64, 64),
            settings.ACTIVATION: "relu",
            settings.MAX_GRADIENT_NORM: 10.0,
            settings.CHECKPOINTS: 20,
        }
    )
    # Chosen on Connect Four, where the ordinary defaults win few games against a weak search.
    self_play_defaults = frozendict(
        {
            STEPS: 300_000,
            EPSILON: Schedule(0.3, 0.1),
            UPDATE_INTERVAL: 8,
            TARGET_INTERVAL: 1000,
            settings.HIDDEN_SIZES: (256,),
            settings.CHECKPOINTS: 1,
        }
    )

    def configure(self, settings: Settings) -> None:
        """The default buffer shrinks to fit in memory, and a larger one is refused."""
        max_size = self.max_transition_count
        default_size = min(max_size, DEFAULT_BUFFER_SIZE)
        super().configure(settings.with_defaults({BUFFER_SIZE: default_size}))
        hint = "Use a smaller buffer_size."
        limits.require_within(self.get_setting(BUFFER_SIZE), max_size, "replayed transitions", hint)

    def create_networks(self) -> None:
        self.gamma, self.gamma_note = choose_gamma(self.level)
        self.network, self.optimizer = self.add_network("q", ValueNetwork)
        self.check_batch_size(BATCH_SIZE)
        self.target_network = ValueNetwork(self.network.architecture)
        self.copy_to_target_network()
        shape = self.encoder, len(self.level.actions)
        self.buffer = ExperienceBuffer(self.get_setting(BUFFER_SIZE), *shape)
        self.batch = Transitions.allocate(self.get_setting(BATCH_SIZE), *shape)
        self.is_double = self.get_setting(DOUBLE)
        self.warmup_steps, self.update_interval, self.target_interval = map(
            self.get_setting, (WARMUP_STEPS, UPDATE_INTERVAL, TARGET_INTERVAL)
        )
        self._compute_td_targets = compile_kernel(compute_td_targets)
        self._compute_td_loss = compile_kernel(compute_td_loss)

    def plan_steps(self) -> tuple[int, bool]:
        step_count, update, target = self.step_count, self.update_interval, self.target_interval
        return min(update - step_count % update, target - step_count % target), False

    def learn_if_due(self) -> None:
        self._has_updated = (
            self.step_count % self.update_interval == 0 and self.step_count >= self.warmup_steps
        )
        if self._has_updated:
            self.update_network()
        if self.step_count % self.target_interval == 0:
            self.copy_to_target_network()

    def update_network(self) -> None:
        """Take one gradient step on a batch. Values are in units of the largest reward so far."""
        network, batch = self.network, self.batch
        self.buffer.sample_batch(self.rng, batch)
        network.raise_scale(self.max_reward)
        self.target_network.raise_scale(self.max_reward)
        targets = self.compute_targets(batch)
        q = network.run_forward(batch.features)
        gradients = np.zeros(q.shape, np.float32)
        self.diagnostics["loss"], max_magnitude = self._compute_td_loss(
            q, batch.actions, targets, gradients
        )
        self.check_value(max_magnitude * network.scale)
        network.run_backward(gradients)
        self.apply_gradients(self.optimizer)
        self.update_count += 1
        self._latest_update = q, batch.actions, targets

    def compute_targets(self, batch: Transitions) -> Floats:
        target_q = self.target_network.run_forward(batch.next_features)
        selecting_q = self.network.run_forward(batch.next_features) if self.is_double else target_q
        targets, scale = np.empty(len(target_q)), self.network.scale
        self._compute_td_targets(batch, selecting_q, target_q, self.gamma, scale, targets)
        return targets

    def copy_to_target_network(self) -> None:
        self.target_network.parameters[:] = self.network.parameters

    def explain_update(self) -> UpdateRecord:
        """The numbers are means over the batch or, between updates, those of the stored step."""
        latest = self.buffer.get_latest_transition()
        choice = classify_choice(self.preferences[0], latest.actions.item())
        formula = "R + γ Q⁻(S', argmax Q)" if self.is_double else "R + γ max Q⁻(S',a)"
        if not self._has_updated:
            target = self.compute_targets(latest).item() * self.network.scale
            value = self.preferences[0, latest.actions].item() * self.network.scale
            terms = format_td_target(latest.rewards.item(), self.gamma, target)
            return UpdateRecord(
                choice, (formula, terms), (format_value(value), "stored"), "for replay"
            )
        q, actions, targets = self._latest_update
        value, target = (
            self.network.scale * float(x.mean()) for x in (q[range(len(q)), actions], targets)
        )
        change = f"mean {format_value(value)}", f"update {self.update_count:,}"
        loss = f"loss {format_value(self.diagnostics['loss'])}"
        return UpdateRecord(
            choice, (formula, f"mean of {len(q)}: {format_value(target)}"), change, loss
        )
