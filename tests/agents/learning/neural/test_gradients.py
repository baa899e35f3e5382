"""Each algorithm's gradient, against finite differences of its published loss."""

from types import SimpleNamespace

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.neural.rollout import Batch
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from tests.agents.networks.reference import assert_gradient_matches, compute_outputs

SIZE, ENTROPY_WEIGHT, SCALE = 12, 0.3, 4.0
ROWS = np.arange(SIZE)


def create_learner(name, **params):
    """Return a learner with random weights, and the list to which it appends its gradients."""
    settings = read_settings({"learner": name, "seed": 0, "params": {"hidden_sizes": 4, **params}})
    learner, records = Run(pg.load("classic/trading", gamma=0.9), settings).learner, []
    learner.max_reward = SCALE
    learner.networks[learner.network_names[-1]].raise_scale(SCALE)
    for network in learner.networks.values():
        network.parameters[:] = learner.rng.normal(0, 0.7, len(network.parameters))

    def record_gradients(optimizer):
        network = optimizer.network
        records.append((network.gradients.copy(), network.parameters.copy()))
        network.gradients[:] = 0
        network.parameters += learner.rng.normal(0, 0.3, len(network.parameters))

    learner.apply_gradients = record_gradients
    return learner, records


def sample_masks_and_actions(rng):
    masks, actions = rng.random((SIZE, 3)) < 0.6, rng.integers(0, 3, SIZE)
    masks[ROWS, actions] = True
    return masks, actions


def sample_batch():
    rng = np.random.default_rng(1)
    features = rng.standard_normal((SIZE, 3), np.float32)
    return Batch(features, *sample_masks_and_actions(rng), *rng.normal(1, 3, (2, SIZE)))


def compute_policy_terms(parameters, learner, batch):
    """Return log pi(A | S) for each step, and the mean entropy."""
    logits = compute_outputs(parameters, learner.actor.architecture, batch.features)
    policy = np.exp(logits) * batch.action_masks
    policy /= policy.sum(axis=1, keepdims=True)
    entropy = -(policy * np.log(np.where(batch.action_masks, policy, 1))).sum(axis=1).mean()
    return np.log(policy[ROWS, batch.actions]), entropy


@pytest.mark.parametrize(
    ("name", "params", "field", "divisor"),
    [
        ("reinforce", {"baseline": False, "rollout_steps": 5}, "returns", 5),
        ("reinforce", {"baseline": True, "rollout_steps": 5}, "advantages", 5),
        ("actor-critic", {}, "advantages", SIZE),
    ],
)
def test_policy_gradient_and_critic_gradient(name, params, field, divisor):
    learner, records = create_learner(name, entropy_weight=ENTROPY_WEIGHT, **params)
    learner.update_networks(batch := sample_batch())

    def compute_actor_loss(parameters):
        log_probabilities, entropy = compute_policy_terms(parameters, learner, batch)
        objective = getattr(batch, field) @ log_probabilities / SCALE / divisor
        return -objective - ENTROPY_WEIGHT * entropy

    def compute_critic_loss(parameters):
        outputs = compute_outputs(parameters, learner.critic.architecture, batch.features)
        return np.mean((outputs[:, 0] - batch.returns / SCALE) ** 2) / 2

    for (gradient, parameters), compute_loss in zip(
        records, (compute_actor_loss, compute_critic_loss), strict=True
    ):
        assert_gradient_matches(gradient, compute_loss, parameters)
    entropy = compute_policy_terms(records[0][1], learner, batch)[1]
    assert learner.diagnostics["entropy"] == pytest.approx(entropy, rel=1e-4)
    assert learner.diagnostics["value_loss"] == pytest.approx(compute_loss(parameters), rel=1e-4)


def test_ppo_gradient_with_some_ratios_clipped():
    learner, records = create_learner("ppo", epochs=2, entropy_weight=ENTROPY_WEIGHT)
    learner.update_networks(batch := sample_batch())
    old_log_probabilities, _ = compute_policy_terms(records[0][1], learner, batch)
    advantages = (batch.advantages - batch.advantages.mean()) / (
        batch.advantages.std() + SCALE / 1000
    )

    def compute_loss(parameters):
        log_probabilities, entropy = compute_policy_terms(parameters, learner, batch)
        ratios = np.exp(log_probabilities - old_log_probabilities)
        objectives = np.minimum(ratios * advantages, np.clip(ratios, 0.8, 1.2) * advantages)
        return -objectives.mean() - ENTROPY_WEIGHT * entropy

    gradient, parameters = records[2]  # the actor's second epoch
    assert 0.2 < learner.diagnostics["clip_fraction"] < 0.9
    assert_gradient_matches(gradient, compute_loss, parameters)


@pytest.mark.parametrize("double", [False, True])
def test_dqn_gradient(double):
    learner, records = create_learner("dqn", double=double, batch_size=SIZE, activation="tanh")
    rng, target, architecture = (
        np.random.default_rng(2),
        learner.target_network,
        learner.network.architecture,
    )
    target.raise_scale(SCALE)
    target.parameters[:] = rng.normal(0, 0.7, len(target.parameters))
    features, next_features = rng.standard_normal((2, SIZE, 3), np.float32)
    masks, actions = sample_masks_and_actions(rng)
    rewards, discounts = rng.uniform(-SCALE, SCALE, SIZE), 0.9 * (ROWS % 4 > 0)
    stored = features, ~masks, actions, rewards, next_features, masks, discounts == 0, ROWS % 2
    order = rng.permutation(SIZE)
    for array, values in zip(learner.buffer.transitions, stored, strict=True):
        array[order] = values
    learner.buffer.add_rows(SIZE)
    learner.rng = SimpleNamespace(random=lambda _: (order + 0.5) / SIZE, normal=rng.normal)
    learner.update_network()
    [(gradient, parameters)] = records

    target_q = compute_outputs(target.parameters, architecture, next_features)
    selecting_q = compute_outputs(parameters, architecture, next_features) if double else target_q
    next_values = target_q[ROWS, np.where(masks, selecting_q, -np.inf).argmax(axis=1)]

    def compute_loss(parameters):
        values = compute_outputs(parameters, architecture, features)[ROWS, actions]
        return np.mean((values - rewards / SCALE - discounts * next_values) ** 2) / 2

    assert_gradient_matches(gradient, compute_loss, parameters)
    assert learner.diagnostics["loss"] == pytest.approx(compute_loss(parameters), rel=1e-4)


@pytest.mark.parametrize(
    ("trace_decay", "expected"),
    [
        (1, [2, 2, 3 + 2 + 25, 4 + 50, 5 + 100]),
        (0, [1 + 10, 2, 3 + 20, 4 + 50, 5 + 100]),
        (0.5, [6.5, 2, 26.5, 54, 105]),
    ],
)
def test_lambda_returns_stop_at_termination_and_bootstrap_at_truncation(trace_decay, expected):
    """The critic is the identity, so a feature is its state's value."""
    settings = {"learner": "ppo", "trace_decay": trace_decay, "params": {"hidden_sizes": "none"}}
    learner = Run(pg.load("classic/trading", gamma=0.5), read_settings(settings)).learner
    learner.critic.parameters[0], learner.max_reward, stored = 1, 5.0, learner.buffer.transitions
    stored.features[:5, 0], stored.next_features[:5, 0] = (
        [10, 20, 30, 40, 50],
        [20, 7, 40, 100, 200],
    )
    stored.rewards[:5], stored.terminated[1], stored.truncated[3] = [1, 2, 3, 4, 5], True, True
    learner.buffer.add_rows(5)
    batch = learner.build_batch(learner.buffer.remove_all())
    assert batch.returns.tolist() == expected
    assert (batch.returns - batch.advantages).tolist() == [10, 20, 30, 40, 50]
