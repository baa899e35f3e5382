import pytest

import playground as pg
from tests.paths import MAPS


def load_maze(*rows, **keys):
    return pg.load("maze/two-bites", map=list(rows), step_reward=0, **keys)


def test_check_reports_shortest_win_and_best_win_probability(cli):
    result = cli("check", "lake/gym-4x4", "maze/t-maze", "--json")
    lake, continuing = result.json
    assert result.status == 0
    assert (lake["file"], lake["states"], lake["winnable"]) == ("lake/gym-4x4", 16, True)
    assert (lake["shortest"], lake["best_win_chance"]) == (6, pytest.approx(0.744190, abs=1e-6))
    assert (continuing["winnable"], continuing["shortest"]) == (None, None)


def test_check_continues_after_invalid_file_and_exits_with_highest_status(cli, tmp_path):
    (unwinnable_path := tmp_path / "unwinnable.txt").write_text("SHG")
    assert cli("check", "lake", unwinnable_path).status == 1
    result = cli("check", MAPS / "bad-letter.txt", unwinnable_path, "lake", "--json")
    assert result.status == 2
    assert result.json[0].keys() == {"file", "error"}
    assert [report["winnable"] for report in result.json[1:]] == [False, True]


def test_check_reports_tiny_win_probability_of_a_winnable_map(cli, tmp_path):
    (path := tmp_path / "bridge.txt").write_text("\n".join(["H" * 27, f"S{'F' * 25}G", "H" * 27]))
    result = cli("check", path, "--slip", "1/2")
    assert f"shortest path 26 moves; maximum win probability {0.5**26:.1e}" in result.out


@pytest.mark.parametrize(
    ("rows", "remark"),
    [
        (["SDKC"], "The key at row 0, column 2 is behind its own door."),
        (["SDC#K"], "The key at row 0, column 4 cannot be reached."),
        (["SDC"], "The door at row 0, column 1 never opens: there is no K on the map."),
        (["SC#.."], "2 cells cannot be reached, the first at row 0, column 3."),
    ],
)
def test_map_remarks_name_the_cell(rows, remark):
    assert remark in pg.check(load_maze(*rows)).format_remarks()


def test_teleporting_tile_counts_as_reachable():
    assert "unreachable" not in [remark.kind for remark in pg.check("maze/t-maze").remarks]
    enclosed = pg.check("maze/t-maze", map="CS#!")
    assert "1 cell cannot be reached, at row 0, column 3." in enclosed.format_remarks()


def test_likeliest_route_follows_the_optimal_policy():
    left, down, right = range(3)
    assert pg.check(load_maze("#.S", "#.#", "#.C")).find_likeliest_route() == [
        (2, left),
        (1, down),
        (4, down),
        (7, right),
    ]


def test_permanently_locked_goal_fails_the_check(cli, tmp_path):
    (path := tmp_path / "a.toml").write_text('game = "maze"\nmap = "S.C"\ntiles.C.needs = "K"')
    result = cli("check", path, "--json")
    assert (result.status, result.json[0]["winnable"]) == (1, False)
