"""The manual's examples run. A page's examples share a directory and a Python namespace."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from unittest import mock

import pytest

from playground.games.registry import GAMES
from tests.manual.pages import PAGES, list_examples
from tests.paths import EXAMPLES

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the examples need a Unix shell")
for_each_page = pytest.mark.parametrize(
    "page", list(filter(list_examples, PAGES)), ids=lambda page: page.name
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def run_shell_example(code, cli):
    """Run each `playground` line in this process, to save its start-up, and the rest in bash."""
    for part in filter(str.strip, re.split(r"^(playground .*)$", code, flags=re.M)):
        if not part.startswith("playground "):
            subprocess.run(["bash", "-ec", part], check=True)
            continue
        words = shlex.split(part, comments=True)[1:]
        result = cli(*words)
        assert result.status == 0, f"{part}\n{result.err}"


@for_each_page
def test_quick_examples_run(page, cli):
    module = ModuleType("manual_page")
    sys.modules[module.__name__] = module  # the example of a new game registers its module
    try:
        with mock.patch.dict(GAMES):
            for language, is_slow, code in list_examples(page):
                if is_slow:
                    continue
                if language == "python":
                    exec(compile(code, f"<{page.name}>", "exec"), vars(module))
                else:
                    run_shell_example(code, cli)
    finally:
        del sys.modules[module.__name__]


@pytest.mark.slow
@for_each_page
def test_all_examples_run_verbatim_as_a_script(page):
    statements = [
        code if language == "python" else f"subprocess.run(['bash', '-ec', {code!r}], check=True)"
        for language, _, code in list_examples(page)
    ]
    Path("page.py").write_text("\n".join(["import subprocess", *statements]), "utf-8")
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [sys.executable, "page.py"],
        env=os.environ | {"PATH": search_path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
