"""The settings at which every side's steps a second are measured. The peers import this too."""

HIDDEN_SIZES = 64, 64
GAMMA = 0.99
# The peers split a rollout among 8 environments, which is their fastest form. Ours has one.
ENV_COUNT = 8
PPO = {"alpha": 0.001, "trace_decay": 0.8, "rollout_steps": 256, "epochs": 20, "clip_range": 0.2}
DQN = {
    "alpha": 0.001,
    "epsilon": 0.1,
    "batch_size": 64,
    "buffer_size": 20_000,
    "warmup_steps": 256,
    "update_interval": 4,
    "target_interval": 256,
}
