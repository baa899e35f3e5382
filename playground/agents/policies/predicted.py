"""A saved prediction: its estimates, and the policy that they are of."""

import numpy as np

from playground.agents.policies.parametric import ParametricPolicy
from playground.errors import InputError
from playground.formats.agent_file import compare_observation_names
from playground.formats.parameter_file import AgentParameters, report_damage
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Policy, RandomPolicy

FAMILY = "prediction"


class PredictedPolicy(ParametricPolicy):
    def __init__(
        self, agent: AgentParameters, level: Level, table: Floats | None, name: str
    ) -> None:
        self.agent, self.world, self._table, self.name = agent, level.world, table, name

    def get_probabilities(self, state: int) -> list[float]:
        if self._table is None:
            raise InputError(
                f"{self.name}: the prediction holds only estimates, because its policy was no"
                " table. Give that policy as --policy."
            )
        return self._table[state].tolist()

    def build_table(self) -> Floats | None:
        return self._table


def read_predicted_values(agent: AgentParameters, level: Level) -> Floats:
    """Raise InputError unless the estimates are of the states of `level`."""
    model = level.world.model
    count = level.world.observation_count if model is None else model.state_count
    with report_damage():
        values, names = np.array(agent.arrays["values"], float), agent.options["observations"]
        if values.shape != (count,):
            raise agent.build_mismatch_error(level, f"it has {values.size:,} states, not {count:,}")
        if cause := compare_observation_names(names if isinstance(names, list) else [], level):
            raise agent.build_mismatch_error(level, cause)
    return values


def build_predicted_policy(agent: AgentParameters, level: Level, name: str) -> Policy:
    read_predicted_values(agent, level)
    if agent.options.get("is_random") and level.world.model is None:
        return RandomPolicy(level.world)
    if "probabilities" not in agent.arrays or (model := level.world.model) is None:
        return PredictedPolicy(agent, level, None, name)
    table = np.array(agent.arrays["probabilities"], float)
    if table.shape != model.legal.shape or table.min() < 0 or not np.allclose(table.sum(axis=1), 1):
        raise ValueError("its probabilities are no distribution for each state")
    if table[model.active_mask[:, None] & ~model.legal].any():
        raise agent.build_mismatch_error(level, "it takes actions that are illegal there")
    return PredictedPolicy(agent, level, table, name)
