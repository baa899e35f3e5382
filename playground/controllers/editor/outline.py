"""A graph draft as an outline of states, actions and outcomes, with a cursor and its edits."""

from collections.abc import Generator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from playground.games.editing.draft import Draft, DraftVersion
from playground.games.graph.editing import EditableGraph, Outcome
from playground.games.graph.rules import Result, Transition
from playground.games.keys import Probability, normalize_keys, read_keys, read_value
from playground.render.directions import get_arrow_offset
from playground.sequences import clamp_index


class OutlineRow(NamedTuple):
    state: str
    action: str | None = None  # None in the row of a state
    outcome_index: int | None = None  # None in the row of a state or an action


class Outline:
    """The `texts` of an edit are those of a form. An `InputError` leaves the draft unchanged."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self.row_index = draft, 0
        self._version: DraftVersion | None = None
        self.refresh_rows()

    def refresh_rows(self) -> None:
        if self._version is not self._draft.current:
            self._version = self._draft.current
            self.graph, self.rows = EditableGraph(self._version.document), list[OutlineRow]()
            for name, state in self.graph.states.items():
                self.rows.append(OutlineRow(name))
                for action, outcomes in state.actions.items():
                    self.rows += (
                        OutlineRow(name, action, i) for i in (None, *range(len(outcomes)))
                    )
            self.select_row(self.row_index)

    @property
    def row(self) -> OutlineRow:
        return self.rows[self.row_index]

    def get_outcome(self, row: OutlineRow, graph: EditableGraph | None = None) -> Outcome:
        assert row.action is not None and row.outcome_index is not None
        return (graph or self.graph).states[row.state].actions[row.action][row.outcome_index]

    def select_row(self, index: int) -> None:
        self.row_index = clamp_index(index, len(self.rows))

    def move_cursor(self, direction: str, distance: int = 1) -> None:
        """Up and down move by rows, and left and right by states."""
        offset = distance * get_arrow_offset(direction)
        if direction in ("up", "down"):
            self.select_row(self.row_index + offset)
        else:
            names = list(self.graph.states)
            index = clamp_index(names.index(self.row.state) + offset, len(names))
            self.select_row(self.rows.index(OutlineRow(names[index])))

    def set_state(self, texts: Mapping[str, str], is_new: bool) -> None:
        name, ends, start = (texts[key].strip() for key in ("state", "ends", "start"))
        ending = read_value(Result, ends, ("ends",)) if ends else None
        with self._edit_graph(OutlineRow(name)) as graph:
            if is_new:
                graph.add_state(name, ending)
            else:
                graph.rename_state(self.row.state, name)
                graph.set_ending(name, ending)
            probability = read_value(Probability, start or 0, ("start",))
            if probability != graph.states[name].start_probability:
                graph.set_start_probability(name, probability)

    def add_action(self, texts: Mapping[str, str]) -> None:
        state, name = self.row.state, texts["action"].strip()
        with self._edit_graph(OutlineRow(state, name)) as graph:
            graph.add_action(state, name, _parse_outcome(texts))

    def rename_action(self, texts: Mapping[str, str]) -> None:
        (state, action, _), name = self.row, texts["action"].strip()
        with self._edit_graph(OutlineRow(state, name)) as graph:
            graph.rename_action(state, str(action), name)

    def add_outcome(self, texts: Mapping[str, str]) -> None:
        state, action = self.row.state, str(self.row.action)
        index = len(self.graph.states[state].actions[action])
        with self._edit_graph(OutlineRow(state, action, index)) as graph:
            graph.add_outcome(state, action, _parse_outcome(texts))

    def change_outcome(self, texts: Mapping[str, str]) -> None:
        with self._edit_graph(self.row) as graph:
            graph.change_outcome(self.get_outcome(self.row, graph), _parse_outcome(texts))

    def delete_row(self) -> None:
        state, action, outcome_index = self.row
        with self._edit_graph(None) as graph:
            if action is None:
                graph.delete_state(state)
            elif outcome_index is None:
                graph.delete_action(state, action)
            else:
                graph.delete_outcome(self.get_outcome(self.row, graph))

    @contextmanager
    def _edit_graph(self, next_row: OutlineRow | None) -> Generator[EditableGraph]:
        yield (graph := EditableGraph(self._draft.current.document))
        self._draft.replace_keys(graph.build_key_changes())
        self.refresh_rows()
        if next_row is not None:
            self.select_row(self.rows.index(next_row))


def _parse_outcome(texts: Mapping[str, str]) -> Outcome:
    """An empty field is None, which deletes its key."""
    values = {key: texts[key].strip() or None for key in ("p", "reward") if key in texts}
    table = {"from": 0, "action": 0, "to": 0} | {key: text for key, text in values.items() if text}
    parsed = normalize_keys(table, read_keys(Transition, table))
    return {"to": texts["to"].strip()} | {key: parsed.get(key) for key in values}
