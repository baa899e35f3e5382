"""Every cell of the table works or is refused, as the table states. `-m slow` runs them all."""

import re

import pytest

from playground.errors import InputError
from tests.cross import command_checks, screen_checks
from tests.cross.kinds import MAP_FILE
from tests.cross.table import iterate_cells
from tests.cross.workspace import RefusalError, Workspace

CHECKS = vars(command_checks) | vars(screen_checks)
# These run by default. They cover each kind of level, command, policy and option.
SAMPLE = {
    "solve/dynamic-grid",
    "solve/connect-four",
    "solve/exact-board/opponent",
    "check/large-grid",
    "export-level/collection",
    "export-model/blackjack",
    "evaluate/sight/table",
    "evaluate/grid/optimal/start-state",
    "evaluate/mountain-car/linear-sarsa",
    "evaluate/testbed/ucb",
    "evaluate/trading/mcts",
    "predict/aliased-graph/code",
    "predict/cartpole/sarsa",
    "compare/exact-board/random/agent-opponent",
    "render-gif/gym-tabular/random",
    "render-values/bandit/optimal",
    "play/dynamic-grid/opponent",
    "replay/connect-four/mcts",
    "mark/graph/all",
    "tournament/exact-board/all",
    "train/planes/dqn",
    "train/exact-board/ppo/self",
    "train/large-grid/q-learning",
    "train/3x3/td/self",
    "train/bandit/thompson",
    "sweep/graph/td",
    "play/testbed",
    "watch/graph/ppo",
    "train-screen/graph/ucb",
    "edit/bandit",
    "make/gym-box",
    "make-vec/large-grid",
    "make-vec/bandit",
}


@pytest.fixture(scope="session")
def cache_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("policies")


@pytest.mark.parametrize(
    "cell",
    [
        pytest.param(cell, id=str(cell), marks=() if str(cell) in SAMPLE else pytest.mark.slow)
        for cell in iterate_cells()
    ],
)
def test_cell_works_or_is_refused_with_its_cause(cell, cli, cache_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_check = CHECKS[f"check_{cell.command.replace('-', '_')}"]
    workspace = Workspace(cell, cli, cache_directory)
    if not (patterns := cell.list_refusals()):
        run_check(workspace)
        return
    with pytest.raises((RefusalError, InputError)) as error_info:
        run_check(workspace)
    *notes, message = str(error_info.value).strip().splitlines()
    assert len(notes) <= (MAP_FILE in workspace.kind.capabilities)  # on how the map was read
    assert any(re.search(pattern, message) for pattern in patterns), message


def test_sample_names_only_cells():
    assert set(map(str, iterate_cells())) >= SAMPLE


@pytest.mark.slow
@pytest.mark.parametrize("option", ["cats=1", "boxes=1", "ice=0.2", "keys=1", "holes=0.1"])
@pytest.mark.parametrize("game", ["lake", "maze"])
def test_generated_level_can_be_won_or_its_option_is_refused(game, option, cli, tmp_path):
    name, path = option.partition("=")[0], tmp_path / "level.toml"
    result = cli("generate", game, f"--{option}", "--size", "7x7", "--seed", 1, "--out", path)
    if (game, name) in (("lake", "keys"), ("maze", "holes")):
        assert result.status == 2 and name in result.err
    else:
        assert cli("check", path, "--json").json[0]["winnable"]
