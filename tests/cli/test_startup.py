"""The real command, whose libraries are imported lazily. Other screen tests import them eagerly."""

import os
import subprocess
import sys

import pytest

from tests.test_signals import open_terminal

ESCAPE = b"\x1b[27u"  # a bare ESC would combine with the next key


def test_unused_library_modules_are_not_imported():
    code = """
import sys
from playground.cli.startup import configure_process
configure_process()
import msgspec
print("msgspec.yaml" in sys.modules, msgspec.yaml.__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [
        b"False",
        b"msgspec.yaml",
    ]


def test_every_screen_opens_with_lazy_imports():
    def press_key(key, expected_text):
        os.write(terminal.master, key)
        terminal.wait_for_output(expected_text.encode())

    def visit_screens(parent_text, expected_texts):
        for key, expected_text in expected_texts.items():
            press_key(key, expected_text)
            press_key(ESCAPE, parent_text)

    with open_terminal() as terminal:
        terminal.wait_for_output(b"quit")
        dialogs = {b"?": "Welcome", b"\x10": "for commands", b"G": "tab complete", b"N": "cancel"}
        visit_screens("new level", dialogs | {b"e": "Shortest", b"t": "Episode return"})
        press_key(b"g", " steps)")  # the optimal return within the step limit, once it is solved
        press_key(b".", "paused")
        visit_screens("paused", {b"m": "Bellman", b"p": "planning", b"f": "what if"})
        visit_screens("paused", {b"y": "retry", b"I": "The agent plays"})
        os.write(terminal.master, b"q")
        assert terminal.wait_for_exit() == 0


@pytest.mark.parametrize(("policy", "is_skipped"), [("random", True), ("{}/mine.py", False)])
def test_final_collections_are_skipped_unless_user_code_has_run(policy, is_skipped, tmp_path):
    (tmp_path / "mine.py").write_text("def policy(state): return 1")
    code = """
import atexit, gc
from playground.cli.main import main
atexit.register(lambda: print(gc.get_freeze_count() > 1000))
main()
"""
    arguments = "predict", "lake", "--episodes=2", "--runs=1", "--policy", policy.format(tmp_path)
    output = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
    assert output.split()[-1] == str(is_skipped)
