import pytest

from playground.agents.learning.run import Run


@pytest.fixture(autouse=True)
def disable_compilation(monkeypatch):
    monkeypatch.setattr(Run, "compile_if_faster", lambda run: None)
