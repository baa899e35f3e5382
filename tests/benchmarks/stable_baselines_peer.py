"""Stable-Baselines3 on Cart-Pole, on one thread.

`stable_baselines_peer.py LEARNER STEPS` prints the CPU seconds of training and the mean length of
the latest episodes. `stable_baselines_peer.py solve SEED` trains PPO with its tuned settings until
10 test episodes average 475 steps, and prints the step count and that mean.
"""

import json
import sys
import time

import stable_baselines3 as sb3
import torch
from neural_settings import DQN, ENV_COUNT, GAMMA, HIDDEN_SIZES, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

TEST_INTERVAL = 5120  # steps
MAX_STEP_COUNT = 100_000


def create_ppo(gamma, seed):
    return sb3.PPO(
        "MlpPolicy",
        make_vec_env("CartPole-v1", ENV_COUNT, seed),
        learning_rate=PPO["alpha"],
        n_steps=PPO["rollout_steps"] // ENV_COUNT,
        batch_size=PPO["rollout_steps"],
        n_epochs=PPO["epochs"],
        gamma=gamma,
        gae_lambda=PPO["trace_decay"],
        clip_range=PPO["clip_range"],
        policy_kwargs={"net_arch": list(HIDDEN_SIZES)},
        seed=seed,
        device="cpu",
    )


def create_dqn():
    return sb3.DQN(
        "MlpPolicy",
        make_vec_env("CartPole-v1", 1, 0),
        learning_rate=DQN["alpha"],
        buffer_size=DQN["buffer_size"],
        learning_starts=DQN["warmup_steps"],
        batch_size=DQN["batch_size"],
        gamma=GAMMA,
        train_freq=DQN["update_interval"],
        target_update_interval=DQN["target_interval"],
        exploration_initial_eps=DQN["epsilon"],
        exploration_final_eps=DQN["epsilon"],
        policy_kwargs={"net_arch": list(HIDDEN_SIZES)},
        seed=0,
        device="cpu",
    )


def measure_training(model, step_count):
    start_time = time.process_time()
    model.learn(step_count)
    lengths = [episode["l"] for episode in model.ep_info_buffer][-20:]
    return time.process_time() - start_time, sum(lengths) / len(lengths)


def train_until_solved(seed):
    """The tests are greedy, which is easier than the sampled policy that ours is tested with."""
    model, env, mean_length = create_ppo(0.98, seed), make_vec_env("CartPole-v1", 10, seed + 100), 0
    while mean_length < 475 and model.num_timesteps < MAX_STEP_COUNT:
        model.learn(TEST_INTERVAL, reset_num_timesteps=False)
        mean_length = float(evaluate_policy(model, env, 10)[0])
    return model.num_timesteps, mean_length


if __name__ == "__main__":
    torch.set_num_threads(1)
    job, number = sys.argv[1], int(sys.argv[2])
    if job == "solve":
        print(json.dumps(train_until_solved(number)))
    else:
        model = create_ppo(GAMMA, 0) if job == "ppo" else create_dqn()
        print(json.dumps(measure_training(model, number)))
