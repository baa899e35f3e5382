import random
import tomllib
from contextlib import suppress

import pytest

import playground as pg
from playground.controllers.editor.outline import Outline, OutlineRow
from playground.formats.level_writer import to_toml
from playground.games.editing.draft import Draft
from playground.games.graph.editing import BLANK_GRAPH


def open_outline(document):
    return Outline(draft := Draft(document)), draft


def select_row(outline, *row):
    outline.select_row(outline.rows.index(OutlineRow(*row)))


def solve_draft(draft):
    return pg.solve(draft.current.build_level()).start_value


def test_added_actions_and_outcomes_change_the_value():
    outline, draft = open_outline({**BLANK_GRAPH, "gamma": 0.5})
    outline.add_action({"action": "gamble", "to": "rich", "reward": "10"})
    assert solve_draft(draft) == 10
    outline.add_outcome({"to": "start", "p": "3/4", "reward": ""})
    assert solve_draft(draft) == pytest.approx(2.5 / (1 - 0.75 * 0.5))
    outline.delete_row()
    assert solve_draft(draft) == 10
    select_row(outline, "rich")
    outline.add_action({"action": "spend", "to": "goal", "reward": "-4"})
    assert solve_draft(draft) == 10 - 0.5 * 4
    select_row(outline, "rich")
    outline.delete_row()
    assert draft.current.document == {**BLANK_GRAPH, "gamma": 0.5}


def test_rename_reaches_every_key_and_keeps_the_state_numbers():
    outline, draft = open_outline(pg.load("classic/startups").document)
    for name, new_name, ends, start in (("choosing", "a", "", "1"), ("rich", "b", "win", "")):
        select_row(outline, name)
        outline.set_state({"state": new_name, "ends": ends, "start": start}, is_new=False)
    assert draft.current.build_level().world.states == ("a", "b", "broke")
    assert solve_draft(draft) == pytest.approx(0.8 * 2 - 0.2 * 0.5)


def test_renamed_state_keeps_its_observation():
    outline, draft = open_outline(pg.load("textbook/short-corridor").document)
    select_row(outline, "third")
    outline.set_state({"state": "last", "ends": "", "start": ""}, is_new=False)
    assert list(draft.current.document["observations"]) == ["first", "swapped", "last"]


@pytest.mark.parametrize(
    ("method", "texts", "message"),
    [
        ("add_action", {"action": "go", "to": "goal", "reward": ""}, "exists already"),
        ("add_action", {"action": "run", "to": " ", "reward": ""}, "name of a state"),
        ("add_outcome", {"to": "goal", "p": "2", "reward": ""}, "from 0 to 1"),
        ("change_outcome", {"to": "goal", "p": "0.5", "reward": ""}, "only outcome"),
    ],
)
def test_invalid_edit_names_its_cause_and_changes_nothing(method, texts, message):
    outline, draft = open_outline(BLANK_GRAPH)
    select_row(outline, "start", "go", 0)
    with pytest.raises(pg.InputError, match=message):
        getattr(outline, method)(texts)
    assert draft.current.document == BLANK_GRAPH


@pytest.mark.parametrize(
    "transitions",
    [
        'transitions = [\n  # first\n  { from = "a", action = "x", to = "a" },\n'
        '  { from = "a", action = "y", to = "a", reward = 1 },  # second\n]\n',
        '# first\n[[transitions]]\nfrom = "a"\naction = "x"\nto = "a"\n\n'
        '[[transitions]]\nfrom = "a"\naction = "y"\nto = "a"\nreward = 1  # second\n',
    ],
)
def test_saving_keeps_the_comments_among_the_transitions(transitions):
    text = f'game = "graph"\n{transitions}'
    outline, draft = open_outline(tomllib.loads(text))
    select_row(outline, "a", "x")
    outline.add_outcome({"to": "a", "p": "0.3", "reward": "2"})
    saved = to_toml(draft.current.document, text)
    assert "# first" in saved and "# second" in saved
    assert [table.get("p") for table in tomllib.loads(saved)["transitions"]] == [0.7, 0.3, None]


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_keep_the_outline_equal_to_the_model(seed):
    rng = random.Random(seed)
    outline, draft = open_outline(pg.load("classic/robot").document)
    for _ in range(60):
        outline.select_row(rng.randrange(len(outline.rows)))
        texts = {key: rng.choice("abcde") for key in ("state", "action", "to")}
        texts |= {"p": rng.choice(["0", "1/3", "1"]), "reward": str(rng.randrange(5))}
        texts |= {"ends": rng.choice(["", "", "win"]), "start": rng.choice(["", "0.5"])}
        edits = [outline.add_action, lambda texts: outline.set_state(texts, rng.random() < 0.5)]
        edits += [outline.add_outcome, outline.rename_action] * (outline.row.action is not None)
        edits += [outline.change_outcome] * (outline.row.outcome_index is not None)
        with suppress(pg.InputError):
            rng.choice([*edits, lambda _: outline.delete_row()])(texts)
        world = draft.current.build_level().world
        legal = world.model.legal & world.model.active_mask[:, None]
        pairs = {(world.states[s], world.actions[a]) for s, a in zip(*legal.nonzero(), strict=True)}
        assert pairs == {row[:2] for row in outline.rows if row.action is not None}
    assert len(draft.undo_stack) > 15
