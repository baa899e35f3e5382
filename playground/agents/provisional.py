"""The sessions of a level whose states are still being enumerated. They simulate its rules."""

from collections.abc import Hashable, Sequence

from playground.agents.player_config import PlayerConfig
from playground.agents.session import Session
from playground.games.level import Level
from playground.mdp.policy import Pending, Policy, RandomPolicy


class WaitingPolicy(Policy[Hashable]):
    """The placeholder for a player who needs the state numbers, or to know that there are none."""

    name = "the model"

    def get_probabilities(self, state: Hashable) -> Sequence[float]:
        raise Pending


def can_start_without_model(config: PlayerConfig) -> bool:
    """Only a human and the random policy observe nothing that depends on the model."""
    is_random = (isinstance(spec, str) and spec == "random" for spec in config.policies)
    return all(is_random) and config.opponent is None and config.start_state is None


def create_provisional_sessions(level: Level, config: PlayerConfig, seed: int) -> list[Session]:
    """Return no sessions if the model is ready, or if the level cannot be simulated."""
    if level.world.is_model_ready or (simulated := level.build_simulated_level()) is level:
        return []
    if can_start_without_model(config):
        policies: list[Policy | None] = [RandomPolicy(simulated.world) for _ in config.policies]
        return [Session(simulated, policy, seed) for policy in policies or [None]]
    return [Session(simulated, WaitingPolicy(), seed) for _ in config.policies or [None]]
