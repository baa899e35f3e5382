import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from playground.controllers.training.autosaver import TrainingAutosaver
from playground.controllers.training.checkpoint import Checkpoint
from playground.formats.agent_directory import list_saved_agents
from playground.formats.agent_file import read_agent


def create_checkpoint(step_count, total_step_count):
    run = Run(level := pg.load("lake"), read_settings({"seed": 2, "steps": total_step_count}))
    run.run_steps(step_count)
    return Checkpoint(run.q, run.metadata, level.document, run.steps, run.is_done)


def get_saved_step_counts():
    return {agent.name: read_agent(agent.path).details["steps"] for agent in list_saved_agents()}


@pytest.mark.parametrize(
    ("step_counts", "expected_in_output", "expected_in_latest"),
    [
        ([2000, 6], 2000, []),
        ([2000, 1500], 2000, [1500]),
        ([1500, 2000], 2000, [1500]),
        ([3000, 2000], 3000, [2000]),
        ([3000, 3000], 3000, [3000]),
    ],
)
def test_output_has_the_finished_or_the_longest_run(
    tmp_path, step_counts, expected_in_output, expected_in_latest
):
    autosaver = TrainingAutosaver(pg.load("lake"), path := tmp_path / "out.npz", overwrite=False)
    for run_number, step_count in enumerate(step_counts):
        autosaver.save_if_needed(run_number, create_checkpoint(step_count, 3000))
    assert read_agent(path).details["steps"] == expected_in_output
    assert list(get_saved_step_counts().values()) == expected_in_latest


def test_autosave_renames_the_previous_latest_agent():
    for step_count in (3000, 100, 200):
        autosaver = TrainingAutosaver(pg.load("lake"), None, overwrite=False)
        autosaver.save_if_needed(1, create_checkpoint(step_count, step_count))
    assert get_saved_step_counts() == {
        "lake-classic-q-learning-1": 3000,
        "lake-classic-q-learning-2": 100,
        "lake-classic-latest": 200,
    }


@pytest.mark.parametrize(
    ("step_count", "expected_steps", "expected_backups"),
    [(8, 2500, {}), (1500, 1500, {"lake-classic-latest": 2500}), (2000, 2000, {})],
)
def test_only_a_finished_run_discards_a_forced_output(
    tmp_path, step_count, expected_steps, expected_backups
):
    pg.train("lake", steps=2500, seed=0).save(output_path := tmp_path / "good.npz")
    autosaver = TrainingAutosaver(pg.load("lake"), output_path, overwrite=True)
    autosaver.save_if_needed(1, create_checkpoint(step_count, 2000))
    assert read_agent(output_path).details["steps"] == expected_steps
    assert get_saved_step_counts() == expected_backups
