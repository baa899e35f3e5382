import json
import os
import subprocess
import sys
import venv
import zipfile

import pytest
lazy from hatchling.builders.wheel import WheelBuilder

from tests.paths import ROOT

HEAVY_LIBRARIES = {"textual", "gymnasium", "numba", "scipy", "matplotlib", "PIL"}


def list_imported_modules(code):
    report = "import sys; print(*sys.modules, file=sys.stderr)"
    result = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return set(result.stderr.split())


def test_package_import_loads_no_heavy_library():
    assert not list_imported_modules("import playground") & {*HEAVY_LIBRARIES, "numpy"}


def test_small_headless_jobs_load_no_heavy_library():
    code = """
from playground.cli.main import playground
for line in ("solve lake", "solve tictactoe", "evaluate maze --policy random", "check lake"):
    playground.main(line.split(), standalone_mode=False)
"""
    assert not list_imported_modules(code) & HEAVY_LIBRARIES


def test_the_home_screen_needs_no_numpy_before_its_preview():
    code = """
from playground.tui.app import PlaygroundApp
from playground.tui.home.screen import HomeScreen
PlaygroundApp(HomeScreen())
"""
    assert "numpy" not in list_imported_modules(code)


def test_the_screens_load_no_imaging_library():
    code = """
from playground.tui.home.screen import HomeScreen
from playground.tui.play.screen import PlayScreen
from playground.tui.train.screen import TrainScreen
"""
    assert not list_imported_modules(code) & {"matplotlib", "PIL"}


def test_wheel_runs_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = """
import playground as pg
from playground.formats.catalogue import BUILT_IN_DIRECTORY
level = pg.load("lake")
level.look.scene(0).render_image()
print(BUILT_IN_DIRECTORY, round(pg.solve(level).start_value, 6))
"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.strip() == f"{tmp_path / 'playground' / 'levels'} 0.596317"
    assert (tmp_path / "playground" / "tui" / "app.tcss").exists()


@pytest.mark.slow
def test_installed_wheel_renders_pictures_and_marks_a_pack(tmp_path):
    """A new environment gets only the declared dependencies, so this needs a package index."""
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(tmp_path / "environment", with_pip=True)
    scripts = tmp_path / "environment" / ("Scripts" if sys.platform == "win32" else "bin")

    def run_script(name, *arguments):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        return subprocess.check_output([scripts / name, *arguments], cwd=tmp_path, env=environment)

    run_script("pip", "install", "--quiet", "--no-compile", wheel)
    for name, signature in (("episode.gif", b"GIF89a"), ("values.pdf", b"%PDF")):
        run_script("playground", "render", "lake", "--overlay", "values", "--out", name)
        assert (tmp_path / name).read_bytes().startswith(signature)
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_text("def policy(state): return 'right'")
    arguments = "lake/", "--policy", "class", "--policy", "optimal", "--episodes", "20", "--json"
    marks = json.loads(run_script("playground", "evaluate", *arguments))
    scores = {mark["policy"]: mark["score"] for mark in marks if "classic" in mark["level"]}
    assert scores.pop("optimal") == pytest.approx(1) and max(scores.values()) < 0.5
