"""Agents that are used on a level other than the one they were trained on."""

import pytest

import playground as pg
from playground.errors import InputError

SIGHT = ["lake", "--set", "sight=1"]  # 16 observations of 16 states, in another order


@pytest.mark.parametrize("name", ["a.npz", "a.json", "a.csv"])
def test_solution_is_indexed_by_state_when_observation_count_equals_state_count(
    cli, tmp_path, name
):
    cli("solve", *SIGHT, "--out", tmp_path / name)
    report = pg.evaluate(pg.load("lake", sight=1), tmp_path / name)
    assert report.value == pytest.approx(0.596317, abs=1e-6)
    with pytest.raises(InputError, match="holds no Q-table"):
        pg.train("lake", sight=1, resume=tmp_path / name, steps=1)


@pytest.mark.parametrize(
    ("training_keys", "evaluation_keys"), [({}, {"sight": 1}), ({"sight": 1}, {})]
)
def test_observation_table_and_state_table_are_incompatible(
    tmp_path, training_keys, evaluation_keys
):
    pg.train("lake", steps=10, **training_keys).save(tmp_path / "a.npz")
    with pytest.raises(InputError, match="does not fit"):
        pg.evaluate(pg.load("lake", **evaluation_keys), tmp_path / "a.npz")


@pytest.mark.parametrize("level", ["lake/gym-8x8", "tictactoe", "classic/cartpole"])
def test_trained_policy_of_another_shape_is_rejected(level):
    with pytest.raises(InputError, match="the table is 16 x 4"):
        pg.evaluate(level, pg.train("lake", steps=10).policy)


@pytest.mark.parametrize("keys", [{"sight": 1}, {"map": ["SFFFFFFF", "FFFFFFFG"]}])
def test_run_with_other_row_meanings_is_rejected(keys):
    run, level = pg.train("lake", steps=10), pg.load("lake", **keys)
    with pytest.raises(InputError, match="does not fit"):
        pg.evaluate(level, run.policy)
    with pytest.raises(InputError, match="does not fit"):
        pg.train(level, resume=run, steps=1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_policy_trained_against_code_is_exact_against_the_built_in_opponent():
    run = pg.train("tictactoe", opponent=lambda _, info: info["action_mask"].argmax(), steps=50)
    report = pg.evaluate("tictactoe", run.policy)
    assert report.exact and report.value == pg.evaluate("tictactoe", run.q).value


def test_resume_keeps_the_learner_and_notes_changed_rules(tmp_path):
    (run := pg.train("lake", "sarsa", steps=10)).save(tmp_path / "a.npz")
    for resume in (run, tmp_path / "a.npz"):
        resumed = pg.train("lake", resume=resume, slip=0.5, steps=10)
        assert resumed.settings.learner == "sarsa"
        assert "It was made for lake/classic, with another slip." in resumed.notes


def test_players_import_separate_modules_of_the_same_name(write):
    for directory, index in (("a", 0), ("b", -1)):
        write(f"{directory}/helper.py", f"def pick(mask): return mask.nonzero()[0][{index}]")
        write(
            f"{directory}/p.py",
            """
            def policy(state, info):
                import helper
                return helper.pick(info["action_mask"])
            """,
        )
    # X takes the top row while O starts on the bottom one.
    assert pg.evaluate("tictactoe", "a/p.py", opponent="b/p.py", episodes=2).steps == 3


def test_opponent_options_require_an_opponent(cli):
    result = cli("solve", "lake", "--action-order", "up,right,down,left")
    assert (result.status, "--action-order is for an --opponent" in result.err) == (2, True)
