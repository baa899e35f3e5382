"""What REINFORCE, actor-critic and PPO share: an actor, a critic, and the gradient of each.

The actor's outputs are logits, and pi(a | s) is their softmax over the legal actions. Each
algorithm increases the mean of w * log pi(A | S) over a batch, and has its own weights w.
"""

import math
from abc import abstractmethod

import numpy as np

from playground.agents.learning.explanation import UpdateRecord, format_operand, format_value
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.neural.experience import ExperienceBuffer, Transitions
from playground.agents.learning.neural.learner import NeuralLearner
from playground.agents.learning.neural.rollout import Batch, compute_lambda_returns
from playground.agents.learning.neural.settings import ENTROPY_WEIGHT, ROLLOUT_STEPS
from playground.agents.learning.neural.value_network import ValueNetwork
from playground.agents.learning.option_settings import TRACE_DECAY
from playground.agents.networks.features import Float32s
from playground.agents.networks.trainable import TrainableNetwork, compile_kernel
from playground.mdp.arrays import Bools, Floats, Ints


def compute_softmax(
    logits: Float32s, action_masks: Bools, actions: Ints, policy: Float32s, log_taken: Floats
) -> None:
    """Fill `policy` with pi[sample, action] and `log_taken` with log pi(A | S).

    It also replaces each legal action's logit with its log pi.
    """
    for sample in range(len(logits)):
        maximum, total = logits[sample, actions[sample]], np.float32(0)
        for action in range(logits.shape[1]):
            if action_masks[sample, action]:
                maximum = max(maximum, logits[sample, action])
        for action in range(logits.shape[1]):
            is_legal = action_masks[sample, action]
            policy[sample, action] = math.exp(logits[sample, action] - maximum) if is_legal else 0.0
            total += policy[sample, action]
        log_total = maximum + math.log(total)
        for action in range(logits.shape[1]):
            policy[sample, action] /= total
            logits[sample, action] -= log_total
        log_taken[sample] = logits[sample, actions[sample]]


def compute_logit_gradients(
    policy: Float32s,
    log_policy: Float32s,
    actions: Ints,
    weights: Floats,
    entropy_weight: float,
    gradients: Float32s,
) -> float:
    """Differentiate -mean(weights * log pi(A | S) + entropy_weight * H). Return the mean of H.

    For the logit of action a, the derivative of log pi(A) is [a == A] - pi(a), and that of the
    entropy H is -pi(a) * (log pi(a) + H).
    """
    sample_count, entropy_sum = len(policy), 0.0
    for sample in range(sample_count):
        entropy = 0.0
        for action in range(policy.shape[1]):
            entropy -= policy[sample, action] * log_policy[sample, action]
        for action in range(policy.shape[1]):
            probability = policy[sample, action]
            score = (action == actions[sample]) - probability
            entropy_slope = -probability * (log_policy[sample, action] + entropy)
            ascent = weights[sample] * score + entropy_weight * entropy_slope
            gradients[sample, action] = -ascent / sample_count
        entropy_sum += entropy
    return entropy_sum / sample_count


def compute_value_loss(
    outputs: Float32s, returns: Floats, scale: float, gradients: Float32s
) -> float:
    """Return half the mean squared error in units of `scale`, and fill in d loss / d `outputs`."""
    loss = 0.0
    for sample in range(len(returns)):
        error = outputs[sample, 0] - returns[sample] / scale
        loss += error * error / 2
        gradients[sample, 0] = error / len(returns)
    return loss / len(returns)


class PolicyGradientLearner(NeuralLearner):
    """It acts by sampling, and calls `update_networks` with each complete rollout."""

    network_names = "actor", "critic"
    is_stochastic = True
    weight_formula: str  # w, for `explain_update`

    def create_networks(self) -> None:
        self.actor, self.actor_optimizer = self.add_network("actor", TrainableNetwork)
        self.critic, self.critic_optimizer = self.add_network("critic", ValueNetwork)
        self.check_batch_size(ROLLOUT_STEPS)
        self.rollout_steps = self.get_setting(ROLLOUT_STEPS)
        self.entropy_weight = self.get_setting(ENTROPY_WEIGHT)
        trace_decay = self.settings.get_value(TRACE_DECAY)
        self.trace_decay = 1.0 if trace_decay is None else trace_decay  # 1 is Monte Carlo
        capacity = self.rollout_steps + self.count_extra_steps()
        self.buffer = ExperienceBuffer(capacity, self.encoder, len(self.level.actions))
        self._compute_lambda_returns = compile_kernel(compute_lambda_returns)
        self._compute_softmax = compile_kernel(compute_softmax)
        self._compute_logit_gradients = compile_kernel(compute_logit_gradients)
        self._compute_value_loss = compile_kernel(compute_value_loss)

    def count_extra_steps(self) -> int:
        """Return how far past `rollout_steps` a rollout may continue, to finish its episode."""
        return 0

    def build_behaviour(self) -> Hyperparameters:
        return self.hyperparameters._replace(temperature=1.0)

    def plan_steps(self) -> tuple[int, bool]:
        size = self.buffer.size
        if size < self.rollout_steps:
            return self.rollout_steps - size, False
        return self.buffer.capacity - size, True

    def learn_if_due(self) -> None:
        buffer = self.buffer
        if buffer.size < self.rollout_steps:
            return
        transitions, row = buffer.transitions, buffer.latest_row
        if (
            buffer.size == buffer.capacity
            or transitions.terminated[row]
            or transitions.truncated[row]
        ):
            self.update_networks(self.build_batch(buffer.remove_all()))
            self.update_count += 1

    def build_batch(self, rollout: Transitions) -> Batch:
        """V(S') is the next step's V(S), except at the end of an episode or of the rollout."""
        is_last = rollout.terminated | rollout.truncated
        is_last[-1] = True
        is_bootstrapped, step_count = is_last & ~rollout.terminated, len(is_last)
        features = np.concatenate([rollout.features, rollout.next_features[is_bootstrapped]])
        all_values = self.critic.run_forward(features)[:, 0].astype(float) * self.critic.scale
        self.check_value(float(np.abs(all_values).max()))
        values, (next_values, returns) = all_values[:step_count], np.zeros((2, step_count))
        next_values[:-1] = values[1:] * ~is_last[:-1]
        next_values[is_bootstrapped] = all_values[step_count:]
        self._compute_lambda_returns(
            rollout.rewards, next_values, is_last, self.gamma, self.trace_decay, returns
        )
        self.critic.raise_scale(math.sqrt(returns.dot(returns) / step_count))
        return Batch(
            rollout.features, rollout.action_masks, rollout.actions, returns, returns - values
        )

    @abstractmethod
    def update_networks(self, batch: Batch) -> None: ...

    def take_gradient_steps(self, batch: Batch, weights: Floats) -> None:
        """Update the actor and the critic once each, with `weights` that do not depend on pi."""
        log_probabilities = self.compute_log_probabilities(batch)
        self.diagnostics["loss"] = -float(weights.dot(log_probabilities)) / len(weights)
        self.update_actor(batch, weights)
        self.update_critic(batch)

    def compute_log_probabilities(self, batch: Batch) -> Floats:
        """Return log pi(A | S) for each step. `update_actor` differentiates these."""
        self._log_policy = logits = self.actor.run_forward(batch.features)
        self._policy, log_taken = np.empty_like(logits), np.empty(len(logits))
        self._compute_softmax(logits, batch.action_masks, batch.actions, self._policy, log_taken)
        return log_taken

    def update_actor(self, batch: Batch, weights: Floats) -> None:
        """Take a gradient step up mean(weights * log pi(A | S)), plus the entropy bonus."""
        gradients = np.empty_like(self._policy)
        self.diagnostics["entropy"] = self._compute_logit_gradients(
            self._policy, self._log_policy, batch.actions, weights, self.entropy_weight, gradients
        )
        self.actor.run_backward(gradients)
        self.apply_gradients(self.actor_optimizer)

    def update_critic(self, batch: Batch) -> None:
        """Take a gradient step down half the mean squared error, in the critic's own scale."""
        outputs = self.critic.run_forward(batch.features)
        gradients = np.empty_like(outputs)
        self.diagnostics["value_loss"] = self._compute_value_loss(
            outputs, batch.returns, self.critic.scale, gradients
        )
        self.critic.run_backward(gradients)
        self.apply_gradients(self.critic_optimizer)

    def explain_update(self) -> UpdateRecord:
        step_count, weights = self.buffer.size, np.exp(self.preferences[0] - self.preferences.max())
        probability = weights[self.buffer.get_latest_transition().actions.item()] / weights.sum()
        target = f"{self.weight_formula} ∇log π(A|S)", f"π(A|S) = {probability:.2f}"
        if step_count:
            progress = f"stored, {step_count:,}/{self.rollout_steps:,}"
            return UpdateRecord("", target, self._format_td_error(), progress, "TD error")
        value, entropy = (format_value(self.diagnostics[key]) for key in ("value_loss", "entropy"))
        change = f"critic {value}", f"update {self.update_count:,}"
        return UpdateRecord("", target, change, f"entropy {entropy}", "Loss")

    def _format_td_error(self) -> tuple[str, str]:
        """Return R + gamma * V(S') - V(S) of the latest step with its numbers, and the result.

        A step's advantage is the sum of the TD errors from it on, discounted by gamma * lambda.
        """
        latest = self.buffer.get_latest_transition()
        outputs = self.critic.run_forward(np.concatenate([latest.features, latest.next_features]))
        value, next_value = (outputs[:, 0].astype(float) * self.critic.scale).tolist()
        reward, next_value = latest.rewards.item(), 0.0 if latest.terminated[0] else next_value
        target = f"{format_value(reward)} + {self.gamma:g}×{format_operand(next_value)}"
        td_error = reward + self.gamma * next_value - value
        return f"{target} - {format_operand(value)}", f"= {format_value(td_error)}"
