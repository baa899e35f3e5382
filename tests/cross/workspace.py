"""Builds a cell's command line, and the files that it names."""

import io
import json
from contextlib import redirect_stderr
from functools import cached_property

import numpy as np

import playground as pg
from playground.agents.policies.opponents import apply_opponent
from tests.cross.kinds import FILE_DIRECTORY, LEVEL_KINDS
from tests.cross.table import BUILT_IN_LEARNERS, POLICIES
from tests.paths import EXAMPLES

SEED = 1
LEARNER_FILES = {
    "update-rule": EXAMPLES / "q_update.py",
    "class": FILE_DIRECTORY / "counting_learner.py",
}
SMALL_NETWORKS = {
    "dqn": {"hidden_sizes": 4, "warmup_steps": 8, "batch_size": 4},
    **{
        name: {"hidden_sizes": 4, "rollout_steps": 16}
        for name in ("reinforce", "actor-critic", "ppo")
    },
}


class RefusalError(Exception):
    """The command exited with status 2."""


class Workspace:
    def __init__(self, cell, cli, cache_directory):
        self.cell, self.kind = cell, LEVEL_KINDS[cell.kind]
        self._cli, self._cache_directory = cli, cache_directory

    def run_command(self, name, *arguments, level=None, statuses=(0,)):
        """Run `name` on the cell's level, or on `level`, with the cell's option."""
        level_arguments = self.kind.list_arguments() if level is None else [level]
        return self.run_arguments(
            name, *level_arguments, *arguments, "--seed", SEED, *self.option_arguments,
            statuses=statuses,
        )  # fmt: skip

    def run_arguments(self, *arguments, statuses=(0,)):
        result = self._cli(*arguments)
        assert "Traceback" not in result.err, result.err
        if result.status == 2 and 2 not in statuses:
            raise RefusalError(result.err or result.out)
        assert result.status in statuses, result
        return result

    def run_json(self, name, *arguments, **options):
        return json.loads(self.run_command(name, *arguments, "--json", **options).out)

    @cached_property
    def option_arguments(self):
        if self.cell.option == "start-state":
            return ["--start-state", self.start_state]
        return [] if self.opponent is None else ["--opponent", self.opponent]

    @cached_property
    def opponent(self):
        if self.cell.option == "agent-opponent":
            return self.get_policy("dqn")
        return {"opponent": "mcts:3", "self": "self"}.get(self.cell.option)

    @cached_property
    def start_state(self):
        """A state that follows the start, where there is one."""
        if self.cell.option != "start-state":
            return None
        level = self.kind.load_level()
        if level.world.model is None:
            return 0
        episodes = (pg.rollout(level, "random", seed) for seed in range(20))
        steps = (step for episode in episodes for step in episode.history if not step.ending)
        return next((step.next_state for step in steps if step.next_state != step.state), 0)

    @cached_property
    def level(self):
        """The level, with the cell's option applied."""
        level = self.kind.load_level()
        if self.opponent not in (None, "self"):
            level = apply_opponent(level, self.opponent)
        return level.with_start_state(self.start_state)

    @property
    def policy(self):
        return self.get_policy(self.cell.subject)

    def get_policy(self, name):
        """Return the value of `--policy`. A file that the level cannot have is another level's."""
        if name in ("optimal", "random", "mcts", "code"):
            return {"mcts": "mcts:5", "code": str(FILE_DIRECTORY / "first_legal.py")}.get(
                name, name
            )
        kind_name = self.cell.kind if POLICIES[name] <= self.kind.capabilities else "bandit"
        path = self._cache_directory / f"{kind_name}-{name}.{'npy' if name == 'table' else 'npz'}"
        if not path.exists():
            level = LEVEL_KINDS[kind_name].load_level()
            if name == "table":  # greedy in it is the first legal action
                row = -np.arange(len(level.actions), dtype=float) - 2
                np.save(path, np.tile(row, (level.world.observation_count, 1)))
            else:
                parameters = SMALL_NETWORKS.get(name)
                with redirect_stderr(io.StringIO()):  # its notes are not the command's
                    pg.train(level, name, episodes=12, seed=SEED, params=parameters).save(path)
        return str(path)

    def list_learner_arguments(self):
        name = self.cell.subject
        arguments = ["--learner", name if name in BUILT_IN_LEARNERS else LEARNER_FILES[name]]
        for key, value in SMALL_NETWORKS.get(name, {}).items():
            arguments += ["--param", f"{key}={value}"]
        return arguments
