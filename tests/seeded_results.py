"""Prints a digest of many seeded results, so that `diff` shows whether a change has altered any.

    python -m tests.seeded_results > before.txt

It uses only the documented interfaces. Sentences are left out, so rewording changes no digest.
"""

import io
import json
import os
import sys
import tempfile
from contextlib import chdir, redirect_stderr, suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

import playground as pg
from playground.cli.main import main
from tests.paths import EXAMPLES, ROOT

LEVEL_IDS = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in ROOT.glob("levels/*/*.toml")
    if path.stem != "pack"
)
GYM_IDS = ["gym:Taxi-v4", "gym:FrozenLake-v1", "gym:Blackjack-v1", "gym:CartPole-v1"]
LEARNERS = ["q-learning", "sarsa", "expected-sarsa", "double-q", "monte-carlo", "sarsa-lambda"]
LEARNERS += ["dyna-q", str(EXAMPLES / "q_update.py")]
TRAINING_IDS = ["lake", "maze/key", "tictactoe", "classic/maximisation-bias", "classic/lookalikes"]
TRAINING_IDS += ["classic/cartpole", "classic/trading", "gym:Blackjack-v1"]
COMMANDS = """
solve lake --horizon 20
solve tictactoe --opponent 0.3
solve lake/gym-8x8 --gamma 1
evaluate lake --policy EXAMPLES/lake_policy.py --episodes 300 --seed 1
evaluate maze --policy EXAMPLES/maze_policy.py --policy random --episodes 50 --seed 1
evaluate tictactoe/going-second --policy random --opponent EXAMPLES/tictactoe_policy.py --seed 1 --episodes 200
evaluate classic/cartpole --policy random --episodes 100 --seed 1
evaluate classic/ten-arms --policy EXAMPLES/bandit_policies.py:ucb --episodes 3 --seed 1
train lake --steps 3M --seed 1
train textbook/cliff --learner sarsa --episodes 100 --temperature 1:0.1 --seed 1
sweep lake --learner q-learning,dyna-q --alpha 0.1,0.5 --steps 1k --seeds 2 --workers 1
"""  # noqa: E501


def normalise_value(value):
    """Return `value` as JSON data without sentences, paths or timings."""
    if isinstance(value, dict):
        return {key: normalise_value(item) for key, item in value.items() if key != "seconds"}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [normalise_value(item) for item in value]
    is_sentence = isinstance(value, str) and (value.count(" ") > 2 or str(ROOT) in value)
    return "text" if is_sentence else value


def run_command(command):
    arguments = [word.replace("EXAMPLES", str(EXAMPLES)) for word in command.split()]
    with tempfile.TemporaryFile() as output, os.fdopen(os.dup(1)) as original_stdout:
        sys.stdout.flush()
        os.dup2(output.fileno(), 1)  # `--json` writes to the descriptor, not to sys.stdout
        with suppress(SystemExit):
            main([*arguments, "--json"])
        os.dup2(original_stdout.fileno(), 1)
        output.seek(0)
        return json.loads(output.read() or "null")


def record_episodes(level):
    episodes = [pg.rollout(level, "random", seed=seed) for seed in range(3)]
    return [[(step.action, step.reward) for step in episode.history] for episode in episodes]


def record_env_steps(env):
    env.action_space.seed(1)
    results = [env.reset(seed=1)]
    for _ in range(100):
        results.append(result := env.step(env.action_space.sample()))
        if not hasattr(env, "num_envs") and (result[2] or result[3]):
            results.append(env.reset())
    return results


def iterate_results():
    for level_id in LEVEL_IDS + GYM_IDS:
        level = pg.load(level_id)
        yield f"episodes {level_id}", record_episodes(level)
        yield f"env {level_id}", record_env_steps(pg.make(level))
        yield f"vector env {level_id}", record_env_steps(pg.make_vec(level, num_envs=3))
        for command in ("solve", "check", "evaluate --policy random --episodes 20 --seed 1"):
            yield f"{command} {level_id}", run_command(f"{command} {level_id}")
    for level_id in TRAINING_IDS:
        for learner in LEARNERS:
            run = pg.train(level_id, learner, steps=3000, seed=1)
            yield f"train {level_id} {Path(learner).name}", (run.q, run.episodes, tuple(run.curve))
    run = pg.train("classic/cartpole", str(EXAMPLES / "tile_coding.py"), steps=2000, seed=1)
    yield "train class", (run.episodes, tuple(run.curve))
    for command in COMMANDS.strip().splitlines():
        yield command, run_command(command)
    for slip, gamma in ((0, 0.99), (0.2, 0.99), (0.2, 1)):
        rng = np.random.default_rng(1)
        cells = rng.choice(["F", "H"], (70, 70), p=[0.95, 0.05])
        cells[0, 0], cells[-1, -1] = "S", "G"
        solution = pg.solve("lake", map=list(map("".join, cells)), slip=slip, gamma=gamma)
        yield f"solve large {slip} {gamma}", (solution.values.round(6), solution.policy)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, chdir(home), redirect_stderr(io.StringIO()):
        os.environ["PLAYGROUND_HOME"] = home
        for name, result in iterate_results():
            text = json.dumps(normalise_value(result), sort_keys=True)
            print(sha256(text.encode()).hexdigest()[:16], f"{len(text):8}", name)
