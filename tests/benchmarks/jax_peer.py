"""PPO and DQN on gymnax's Cart-Pole, each compiled whole by JAX. It runs under Python 3.14.

`jax_peer.py LEARNER STEPS` prints the CPU seconds of training, without compilation, and the mean
length of the episodes in the second half.
"""

import json
import sys
import time
from itertools import pairwise

import gymnax
import jax
import jax.numpy as jnp
import optax
from neural_settings import DQN, ENV_COUNT, GAMMA, HIDDEN_SIZES, PPO

ENV, ENV_PARAMETERS = gymnax.make("CartPole-v1")


def create_layers(key, output_count):
    shapes = list(pairwise((4, *HIDDEN_SIZES, output_count)))
    keys, gains = jax.random.split(key, len(shapes)), [1] * len(HIDDEN_SIZES) + [0.01]
    return [
        (gain * jax.random.normal(key, shape) / shape[0] ** 0.5, jnp.zeros(shape[1]))
        for key, shape, gain in zip(keys, shapes, gains, strict=True)
    ]


def apply_layers(layers, values, activate):
    for weights, biases in layers[:-1]:
        values = activate(values @ weights + biases)
    return values @ layers[-1][0] + layers[-1][1]


def take_gradient_step(optimizer, compute_loss, parameters, moments):
    updates, moments = optimizer.update(jax.grad(compute_loss)(parameters), moments)
    return optax.apply_updates(parameters, updates), moments


def train_ppo(key, step_count):
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(PPO["alpha"], eps=1e-5))
    step_envs = jax.vmap(ENV.step, (0, 0, 0, None))

    def compute_logs(actor, observations, actions):
        logs = jax.nn.log_softmax(apply_layers(actor, observations, jnp.tanh))
        return jnp.take_along_axis(logs, actions[:, None], 1)[:, 0]

    def run_iteration(carry, key):
        (actor, critic), moments, envs = carry

        def run_step(envs, key):
            observations, states = envs
            keys = jax.random.split(key, ENV_COUNT + 1)
            actions = jax.random.categorical(keys[0], apply_layers(actor, observations, jnp.tanh))
            *envs, rewards, terminated, truncated, info = step_envs(
                keys[1:], states, actions, ENV_PARAMETERS
            )
            ended = terminated | truncated
            return tuple(envs), (
                observations,
                actions,
                rewards,
                terminated,
                ended,
                info["final_observation"],
            )

        keys = jax.random.split(key, PPO["rollout_steps"] // ENV_COUNT)
        envs, (observations, actions, rewards, terminated, ended, finals) = jax.lax.scan(
            run_step, envs, keys
        )
        values, next_values = (
            apply_layers(critic, x, jnp.tanh)[..., 0] for x in (observations, finals)
        )
        errors = rewards + GAMMA * next_values * ~terminated - values

        def accumulate_error(advantage, inputs):
            advantage = inputs[0] + GAMMA * PPO["trace_decay"] * ~inputs[1] * advantage
            return advantage, advantage

        _, advantages = jax.lax.scan(accumulate_error, errors[0] * 0, (errors, ended), reverse=True)
        returns, observations, actions = (
            (advantages + values).ravel(),
            observations.reshape(-1, 4),
            actions.ravel(),
        )
        advantages = (advantages.ravel() - advantages.mean()) / (advantages.std() + 1e-8)
        old_logs, clip_range = compute_logs(actor, observations, actions), PPO["clip_range"]

        def compute_loss(networks):
            ratios = jnp.exp(compute_logs(networks[0], observations, actions) - old_logs)
            clipped = jnp.clip(ratios, 1 - clip_range, 1 + clip_range)
            errors = apply_layers(networks[1], observations, jnp.tanh)[:, 0] - returns
            return (errors**2 / 2 - jnp.minimum(ratios * advantages, clipped * advantages)).mean()

        def run_epoch(_, state):
            return take_gradient_step(optimizer, compute_loss, *state)

        networks, moments = jax.lax.fori_loop(
            0, PPO["epochs"], run_epoch, ((actor, critic), moments)
        )
        return (networks, moments, envs), ended.mean()

    actor_key, critic_key, env_key, key = jax.random.split(key, 4)
    networks = create_layers(actor_key, 2), create_layers(critic_key, 1)
    envs = jax.vmap(ENV.reset, (0, None))(jax.random.split(env_key, ENV_COUNT), ENV_PARAMETERS)
    keys = jax.random.split(key, step_count // PPO["rollout_steps"])
    return jax.lax.scan(run_iteration, (networks, optimizer.init(networks), envs), keys)[1]


def train_dqn(key, step_count):
    optimizer = optax.chain(optax.clip_by_global_norm(10.0), optax.adam(DQN["alpha"], eps=1e-5))
    capacity, interval = DQN["buffer_size"], DQN["update_interval"]

    def run_steps(layers, env, buffer, first_step, key, count):
        """A transition is one row of the buffer, since that makes the fewest operations."""

        def run_step(env, inputs):
            (observation, state), (key, uniform) = env, inputs
            greedy = apply_layers(layers, observation, jax.nn.relu).argmax()
            action = jnp.where(uniform < DQN["epsilon"], uniform < DQN["epsilon"] / 2, greedy)
            *env, reward, terminated, truncated, info = ENV.step(key, state, action, ENV_PARAMETERS)
            scalars = jnp.array([action, reward, GAMMA * ~terminated])
            row = jnp.concatenate([observation, info["final_observation"], scalars])
            return tuple(env), (row, terminated | truncated)

        keys = jax.random.split(key, count + 1)
        env, (rows, ended) = jax.lax.scan(
            run_step, env, (keys[1:], jax.random.uniform(keys[0], count))
        )
        return env, jax.lax.dynamic_update_slice(buffer, rows, (first_step % capacity, 0)), ended

    def run_target_period(carry, key):
        target_layers = carry[0]

        def run_update(carry, keys):
            layers, moments, env, buffer, step = carry
            env, buffer, ended = run_steps(layers, env, buffer, step, keys[0], interval)
            stored_count = jnp.minimum(step + interval, capacity)
            batch = buffer[jax.random.randint(keys[1], DQN["batch_size"], 0, stored_count)]
            next_values = apply_layers(target_layers, batch[:, 4:8], jax.nn.relu).max(axis=1)
            targets = batch[:, 9] + batch[:, 10] * next_values

            def compute_loss(layers):
                q = apply_layers(layers, batch[:, :4], jax.nn.relu)
                return ((jnp.where(batch[:, 8], q[:, 1], q[:, 0]) - targets) ** 2).mean() / 2

            layers, moments = take_gradient_step(optimizer, compute_loss, layers, moments)
            return (layers, moments, env, buffer, step + interval), ended

        keys = jax.random.split(key, (DQN["target_interval"] // interval, 2))
        carry, ended = jax.lax.scan(run_update, carry, keys)
        return carry, ended.mean()

    layer_key, env_key, warmup_key, key = jax.random.split(key, 4)
    layers, env, warmup = (
        create_layers(layer_key, 2),
        ENV.reset(env_key, ENV_PARAMETERS),
        DQN["warmup_steps"],
    )
    env, buffer, _ = run_steps(layers, env, jnp.zeros((capacity, 11)), 0, warmup_key, warmup)
    keys = jax.random.split(key, (step_count - warmup) // DQN["target_interval"])
    carry = layers, optimizer.init(layers), env, buffer, warmup
    return jax.lax.scan(run_target_period, carry, keys)[1]


if __name__ == "__main__":
    function, key = {"ppo": train_ppo, "dqn": train_dqn}[sys.argv[1]], jax.random.key(0)
    train = jax.jit(function, static_argnums=1).lower(key, int(sys.argv[2])).compile()
    times = []
    for _ in range(3):
        start_time = time.process_time()
        end_rates = train(key).block_until_ready()
        times.append(time.process_time() - start_time)
    print(json.dumps([min(times), 1 / float(end_rates[len(end_rates) // 2 :].mean())]))
