"""Notebook behaviour, in a real Jupyter kernel."""

import base64
import io
import os
import re

import nbformat
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from PIL import Image

from tests.paths import ROOT

TIMEOUT = 300  # seconds
EXAMPLE = ROOT / "docs" / "examples" / "frozen_lake.ipynb"


class Kernel:
    def __init__(self, manager):
        self.manager, self.client = manager, manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT)

    def run_cell(self, code, inputs=None, interrupt_on=None):
        """Return the messages' contents. It interrupts at the first text with `interrupt_on`."""
        outputs, replies = [], iter(inputs or ())

        def record_output(message):
            nonlocal interrupt_on
            if message["msg_type"] not in ("status", "execute_input"):
                outputs.append(message["content"] | {"type": message["msg_type"]})
                if interrupt_on and interrupt_on in get_text(outputs[-1]):
                    interrupt_on = None
                    self.manager.interrupt_kernel()

        self.client.execute_interactive(
            code,
            allow_stdin=inputs is not None,
            stop_on_error=False,
            timeout=TIMEOUT,
            output_hook=record_output,
            stdin_hook=lambda _: self.client.input(next(replies)),
        )
        return outputs


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kernel")
    # With no directories of kernel specs, the kernel is this interpreter.
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    variables = {name: str(directory / name) for name in ("PLAYGROUND_HOME", "IPYTHONDIR")}
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    manager.start_kernel(cwd=directory, env=environment | variables | {"PYTHONPATH": str(ROOT)})
    try:
        kernel = Kernel(manager)
        # A bar appears only where a test asks for one, however slow the machine is.
        setup = "import playground as pg, playground.display.progress as bar; bar.DELAY = 1e6"
        assert kernel.run_cell(setup) == []
        yield kernel
        kernel.client.stop_channels()
    finally:
        manager.shutdown_kernel(now=True)


def get_text(output):
    return (
        output.get("data", {}).get("text/plain") or output.get("text") or output.get("evalue", "")
    )


def list_pictures(outputs):
    bundles = [output["data"] for output in outputs if "data" in output]
    encoded = [bundle["image/png"] for bundle in bundles if "image/png" in bundle]
    for bundle in bundles:
        encoded += re.findall(r'base64,([^"]+)"', bundle.get("text/html", ""))
    return [Image.open(io.BytesIO(base64.b64decode(text))) for text in encoded]


def test_figure_is_shown_exactly_once(kernel):
    kernel.run_cell("solution = pg.solve('lake/first-steps')")
    subplots = "import matplotlib.pyplot as plt; figure, axes = plt.subplots()\n"
    counts_by_cell = {
        "solution.plot()": 1,  # before pyplot has loaded the inline backend
        "figure = solution.plot()": 0,
        subplots + "solution.plot(ax=axes)": 1,
        subplots + "solution.plot(ax=axes);": 1,
        "figure": 1,
        "solution.plot(kind='policy')": 1,
    }
    counts = {code: len(list_pictures(kernel.run_cell(code))) for code in counts_by_cell}
    assert counts == counts_by_cell


def test_example_notebook_runs(kernel):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    client = NotebookClient(notebook, kernel.manager, timeout=TIMEOUT)
    client.kc = kernel.client
    client.reset_execution_trackers()
    for index, cell in enumerate(notebook.cells):
        client.execute_cell(cell, index)
    assert [len(cell.outputs) for cell in cells] == [1] * len(cells)
    formats = [picture.format for cell in cells for picture in list_pictures(cell.outputs)]
    assert formats == ["PNG", "PNG", "GIF", "PNG", "PNG", "PNG", "PNG"]
    assert "0.596317" in get_text(cells[1].outputs[0])


@pytest.mark.parametrize(
    ("call", "title"),
    [
        ("pg.train('lake', Agent, steps=10**9)", "Training"),
        ("pg.evaluate('lake', lambda state: 1, episodes=10**9)", "Evaluating"),
    ],
)
def test_interrupt_keeps_the_partial_result_and_empties_the_bar(kernel, call, title):
    kernel.run_cell("""
class Agent:
    def act(self, state): return 1
    def learn(self, state, action, reward, next_state, terminated): pass
bar.DELAY = 0""")
    *updates, last_update = (
        output
        for output in kernel.run_cell(f"result = {call}", interrupt_on="%")
        if output["type"] != "stream"
    )
    assert [output["type"] for output in updates].count("display_data") == 1
    assert all(get_text(output).startswith(title) for output in updates)
    assert last_update["transient"] == updates[0]["transient"]
    assert not any(last_update["data"].values())
    [output] = kernel.run_cell("bar.DELAY = 1e6; result.interrupted, result.steps > 0")
    assert get_text(output) == "(True, True)"


def test_progress_callback_replaces_the_bar(kernel):
    code = "bar.DELAY = 0; fractions = []; pg.solve('lake', progress=fractions.append)"
    [output] = kernel.run_cell(f"{code}; bar.DELAY = 1e6; fractions[-1]")
    assert float(get_text(output)) == 1


def test_watch_shows_a_gif_for_each_policy(kernel):
    [output] = kernel.run_cell("pg.watch('lake', 'optimal', lambda state: 1, slip=0, seed=0)")
    assert [picture.is_animated for picture in list_pictures([output])] == [True, True]
    rows = [line.split()[1:3] for line in get_text(output).splitlines()[2:]]
    assert rows == [["win", "6"], ["loss", "3"]]
    [error] = kernel.run_cell("pg.watch('lake', break_on='slip')")
    assert get_text(error) == "break_on is for a terminal, and this is a notebook. Leave it out."


def test_play_applies_typed_actions(kernel):
    code = "episode = pg.play('lake', slip=0); [step.action for step in episode.history]"
    outputs = kernel.run_cell(code, inputs=["ss", "Right, jump", "1 2 2 2"])
    assert "'jump' is not an action." in get_text([x for x in outputs if "data" in x][-2])
    assert get_text(outputs[-1]) == "[1, 1, 2, 1, 2, 2]"
    assert get_text(kernel.run_cell(code, inputs=["q"])[-1]) == "[]"
    assert "pg.rollout(level, policy)" in get_text(kernel.run_cell(code)[-1])
