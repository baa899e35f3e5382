"""A model with named states and actions, as nodes and edges to draw."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playground.mdp.model import Model
from playground.text import format_percent, format_signed, to_single_line

# A larger diagram is unreadable.
MAX_STATE_COUNT, MAX_EDGE_COUNT, MAX_NODE_COUNT_WITH_ACTIONS = 16, 32, 9


class Node(NamedTuple):
    """A state, or one of its actions."""

    state: int
    action: int | None = None


type Edge = tuple[Node, Node]


class Branch(NamedTuple):
    """One outcome of an action."""

    next_state: int
    probability: float
    reward: float
    reward_label: str


class Graph(NamedTuple):
    names: dict[Node, str]  # start states first
    edges: dict[Edge, str]  # with their labels


class NamedModel:
    def __init__(self, model: Model, states: Sequence[str], actions: Sequence[str]) -> None:
        self.model, self.state_names, self.action_names = model, states, actions

    def get_state_name(self, state: int) -> str:
        return to_single_line(self.state_names[state])

    def count_branches(self, state: int, action: int) -> int:
        return len(self.model.get_outcome_indices(state, action))

    def get_branch(self, state: int, action: int, index: int) -> Branch:
        outcome_index = self.model.get_outcome_indices(state, action)[index]
        outcome = self.model.get_outcome(outcome_index)
        std = self.model.get_reward_std(outcome_index)
        label = format_signed(outcome.reward) + (f" sd {std:g}" if std else "")
        return Branch(outcome.next_state, outcome.probability or 0, outcome.reward, label)

    def list_branches(self, state: int, action: int) -> list[Branch]:
        indices = range(self.count_branches(state, action))
        return [self.get_branch(state, action, index) for index in indices]

    @cached_property
    def max_branch_count(self) -> int:
        """Of one state, over all of its actions."""
        counts = np.diff(self.model.outcome_offsets).reshape(self.model.legal.shape)
        return int((counts * self.model.legal)[self.model.active_mask].sum(axis=1).max())

    @cached_property
    def graphs(self) -> list[Graph]:
        """The graphs that are small enough to draw: with action nodes first, then without."""
        model, max_branch_count = self.model, MAX_EDGE_COUNT * MAX_STATE_COUNT
        if model.state_count > MAX_STATE_COUNT or self.max_branch_count > max_branch_count:
            return []
        order = np.argsort(model.start == 0, kind="stable").tolist()
        names = {Node(state): self.get_state_name(state) for state in order}
        full_graph, state_graph = Graph(dict(names), {}), Graph(names, {})
        edge_actions: dict[Edge, set[str]] = {}
        for state, action in np.argwhere(model.active_action_mask).tolist():
            action_node = Node(state, action)
            full_graph.names[action_node] = name = to_single_line(self.action_names[action])
            full_graph.edges[Node(state), action_node] = ""
            for branch in self.list_branches(state, action):
                edge = action_node, Node(branch.next_state)
                parts = [format_percent(branch.probability)] if branch.probability < 1 else []
                parts += [branch.reward_label] if branch.reward_label != "0" else []
                # Outcomes that share an edge are distinguished only in the choice list.
                full_graph.edges[edge] = "" if edge in full_graph.edges else " ".join(parts)
                edge_actions.setdefault((Node(state), edge[1]), set()).add(name)
        for edge, actions in edge_actions.items():
            is_unambiguous = len(actions) == 1 and edge[::-1] not in edge_actions
            state_graph.edges[edge] = actions.pop() if is_unambiguous else ""
        graphs = [full_graph] * (len(full_graph.names) <= MAX_NODE_COUNT_WITH_ACTIONS)
        return [graph for graph in [*graphs, state_graph] if len(graph.edges) <= MAX_EDGE_COUNT]
