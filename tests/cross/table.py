"""The table of cells: each command, on each kind of level, with each policy, learner and option.

A cell works if its level has every capability that the cell requires. Otherwise it is refused, by
one message that names a missing capability.
"""

from itertools import product
from typing import NamedTuple

from playground.agents.learning.registry import BUILT_IN_LEARNERS
from tests.cross.kinds import ARMS, LEVEL_KINDS, MODEL, OPPONENT, TABLE

# A saved agent has the name of its learner, which the level must admit.
POLICIES = {
    "optimal": {MODEL},
    "random": set(),
    "table": {TABLE},
    "code": set(),
    "mcts": {OPPONENT},
    "sarsa": {TABLE},
    "linear-sarsa": set(),
    "dqn": set(),
    "ppo": set(),
    "ucb": {ARMS},
}
LEARNER_KINDS = {
    "tabular": {TABLE},
    "prediction": {TABLE},
    "bandit": {ARMS},
    "linear": set(),
    "neural": set(),
}
LEARNERS = {name: LEARNER_KINDS[entry.kind] for name, entry in BUILT_IN_LEARNERS.items()}
LEARNERS |= {"update-rule": {TABLE}, "class": set()}
ONE_LEARNER_OF_EACH_KIND = ("sarsa", "td", "ucb", "linear-sarsa", "dqn", "ppo")
OPTIONS = {
    "start-state": {MODEL},
    "opponent": {OPPONENT},
    "agent-opponent": {OPPONENT},
    "self": {OPPONENT},
}


class Command(NamedTuple):
    requirements: set = frozenset()
    subjects: tuple = (None,)  # its policies or learners
    options: tuple = ()
    option_subjects: tuple = (None,)  # those that are crossed with the options


OPPONENTS = "opponent", "agent-opponent"
START_AND_OPPONENTS = "start-state", *OPPONENTS
COMMANDS = {
    "solve": Command({MODEL}, options=OPPONENTS),
    "check": Command(),
    "export-level": Command(),
    "export-model": Command({MODEL}),
    "evaluate": Command(set(), (*POLICIES,), START_AND_OPPONENTS, ("optimal", "code", "ppo")),
    "predict": Command({TABLE}, (*POLICIES,), OPPONENTS, ("random",)),
    "compare": Command({MODEL}, (*POLICIES,), OPPONENTS, ("optimal", "random")),
    "render-gif": Command(set(), (*POLICIES,), START_AND_OPPONENTS, ("random",)),
    "render-values": Command({MODEL}, ("optimal", "table", "code", "mcts", "ppo", "ucb")),
    "replay": Command(set(), ("random", "mcts")),
    "mark": Command(set(), ("all",), OPPONENTS, ("all",)),
    "tournament": Command({OPPONENT}, ("all",)),
    "train": Command(
        set(), (*LEARNERS,), (*OPPONENTS, "self"), (*ONE_LEARNER_OF_EACH_KIND, "class")
    ),
    "sweep": Command(set(), ONE_LEARNER_OF_EACH_KIND, (*OPPONENTS, "self"), ("sarsa", "ppo")),
    "play": Command(options=START_AND_OPPONENTS),
    "watch": Command(set(), (*POLICIES,), (*START_AND_OPPONENTS, "self"), ("random", "ppo")),
    "train-screen": Command(set(), ONE_LEARNER_OF_EACH_KIND, ("self",), ("sarsa", "ppo")),
    "edit": Command(),
    "make": Command(),
    "make-vec": Command(),
}


class Cell(NamedTuple):
    command: str
    kind: str
    subject: str | None = None
    option: str | None = None

    def __str__(self):
        return "/".join(filter(None, self))

    def list_refusals(self):
        """Return a pattern for each cause of a refusal. The cell works if there is none."""
        patterns = [capability.value for capability in self.find_missing_capabilities()]
        if self.subject == "sarsa" and TABLE in self.find_missing_capabilities():
            patterns.append("does not fit")  # as a policy, it is another level's agent
        if self.option == "self" and self.subject in ("td", "ucb"):  # self-play needs control
            patterns.append("cannot learn by self-play")
        if self.command == "compare" and self.subject in ("mcts", "ucb"):
            patterns.append("depends on the state alone")
        return patterns

    def find_missing_capabilities(self):
        requirements = COMMANDS[self.command].requirements | OPTIONS.get(self.option, set())
        requirements |= (LEARNERS | POLICIES).get(self.subject, set())
        capabilities = LEVEL_KINDS[self.kind].capabilities
        has_estimates = (self.subject == "table" or ARMS in capabilities) and TABLE in capabilities
        has_estimates |= self.subject == "ppo"
        if self.command == "render-values" and has_estimates and self.subject != "optimal":
            requirements -= {MODEL}  # it draws the agent's own values, or the arms' means
        is_optimal_policy = self.subject == "optimal" and self.command != "compare"
        if self.option == "opponent" and not is_optimal_policy:  # which is then minimax
            capabilities = capabilities - {MODEL}  # a search's probabilities are not known
        return requirements - capabilities


def iterate_cells():
    for kind, (name, command) in product(LEVEL_KINDS, COMMANDS.items()):
        yield from (Cell(name, kind, subject) for subject in command.subjects)
        for option in command.options:
            # The level alone refuses an option, so one subject then stands for all.
            count = None if OPTIONS[option] <= LEVEL_KINDS[kind].capabilities else 1
            yield from (Cell(name, kind, item, option) for item in command.option_subjects[:count])
