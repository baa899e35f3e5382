"""Policies that are defined by saved parameters, such as a network's weights."""

from pkgutil import resolve_name

from playground.agents.policies.sides import match_side
from playground.errors import InputError, prefix_errors
from playground.formats.agent_file import describe_rule_mismatch
from playground.formats.parameter_file import AgentParameters, report_damage
from playground.games.level import Level
from playground.mdp.policy import Policy
from playground.mdp.world import World
from playground.text import quote_value

BOTH_SIDES_OPTION = "plays_both_sides"  # in the options of an agent that learned by self-play

# By `AgentParameters.family`: a function (agent, level, name) -> Policy, imported on first use.
POLICY_BUILDERS = {
    "network": "playground.agents.networks.policy:build_network_policy",
    "linear": "playground.agents.learning.linear.model:build_linear_policy",
    "bandit": "playground.agents.learning.bandit.learner:build_bandit_policy",
    "prediction": "playground.agents.policies.predicted:build_predicted_policy",
}


class ParametricPolicy(Policy):
    """Given another level than that of `world`, `load_policy` rebuilds it from `agent`."""

    world: World
    agent: AgentParameters


def build_parametric_policy(agent: AgentParameters, level: Level, name: str) -> Policy:
    """Raise InputError if `agent` is inconsistent, or does not fit `level`."""
    with prefix_errors(name), report_damage():
        if agent.family not in POLICY_BUILDERS:
            family = quote_value(agent.family)
            raise InputError(
                f"this release has no agents of family {family}. Upgrade rl-playground."
            )
        agent.check_actions(level)
        policy: Policy = resolve_name(POLICY_BUILDERS[agent.family])(agent, level, name)
        document = agent.document
        if agent.options.get(BOTH_SIDES_OPTION):
            document = match_side(document, level)
        policy.notes += describe_rule_mismatch(agent.level_id, document, level)
    return policy
