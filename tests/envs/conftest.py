import gymnasium as gym
import pytest


@pytest.fixture
def register(monkeypatch):
    def register_entry_point(entry_point, **kwargs):
        spec = gym.envs.registration.EnvSpec("Made-v0", entry_point, kwargs=kwargs)
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return "gym:Made-v0"

    return register_entry_point
