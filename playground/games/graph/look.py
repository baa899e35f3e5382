"""The presentation of a graph: its scene, controls and descriptions."""

from functools import cached_property

import numpy as np

from playground.games.action_picker import build_numbered_controls, move_action_pointer
from playground.games.graph.rules import GraphWorld
from playground.games.level import Look
from playground.mdp.episode import Episode
from playground.mdp.model import Ending
from playground.mdp.policy import Step
from playground.render.choices import build_choices
from playground.render.diagram.chain import ChainScene
from playground.render.diagram.graph import NamedModel
from playground.render.diagram.observation import ObservationScene
from playground.render.diagram.scene import DiagramScene
from playground.render.diagram.scenery import SCENERIES
from playground.render.directions import ARROWS_BY_NAME
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.text import format_percent, to_single_line


class GraphLook(Look[int]):
    def __init__(self, world: GraphWorld) -> None:
        self.world = world
        self.actions = names = [to_single_line(name) for name in world.actions]
        self.controls, self.controls_hint, self.labels = build_numbered_controls(names)
        self.is_directional = set(names) <= set(ARROWS_BY_NAME)
        keys = "the arrows and Enter" + (", with its number" if self.controls else "")
        if self.is_directional:
            self.controls = {name: action for action, name in enumerate(names)}
            self.controls_hint = "".join(ARROWS_BY_NAME[name] for name in names), "move"
            self.labels = dict(enumerate(f"{ARROWS_BY_NAME[name]} {name}" for name in names))
            keys = "its arrow"
        self.rules = (
            f"Pick an action with {keys}, or with the mouse. The list shows where each may lead,"
            " with the probability and the reward; sd is a reward's standard deviation.\n"
            "In the diagram, a box is a state and a name in brackets is an action. ○ marks a state"
            " that can lead back to itself."
        )
        if world.keys.scenery is not None:
            self.rules = self.rules.partition("\n")[0]
        if world.hidden_information:
            self.rules = (
                f"Pick an action with {keys}, or with the mouse. The level is partially"
                " observable: several states share an observation, and you see only that, as a"
                " policy does."
            )

    def scene(
        self,
        state: int,
        step: Step[int] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> Scene:
        """Any overlay, even an empty one, reveals a hidden state."""
        labels = {action: self.labels[action] for action in self._list_legal_actions(state)}
        choices = build_choices(labels, overlay, state, pointer)
        is_hidden = self.world.hidden_information is not None and overlay is None
        if (name := self.world.keys.scenery) is not None:
            peers = self._list_indistinguishable_states(state) if is_hidden else ()
            arguments = state, choices, step, overlay, peers
            return ChainScene(self._named_model, SCENERIES[name], *arguments)
        if is_hidden:
            ending = Ending(self.world.model.ending[state])
            return ObservationScene(self.describe_observation(state), ending, choices)
        return DiagramScene(self._named_model, state, choices, step, overlay)

    def describe(self, state: int) -> str:
        return to_single_line(self.world.states[state])

    def describe_observation(self, state: int) -> str:
        return to_single_line(str(self.world.get_info(state)["name"]))

    def narrate(self, step: Step[int]) -> str:
        name = self.describe_observation(step.next_state)
        suffix = "" if step.probability in (None, 1) else f", {format_percent(step.probability)}"
        return f"{self.actions[step.action]}, led to {name}{suffix}"

    @cached_property
    def is_continuing(self) -> bool:  # type: ignore[override]
        return not self.world.model.ending.any()

    def describe_ending(self, episode: Episode[int]) -> str:
        text = super().describe_ending(episode)
        return text if episode.truncated else f"Ended at {self.describe(episode.state)}. {text}"

    def has_slipped(self, step: Step[int]) -> bool:
        """Return whether another outcome was more probable."""
        outcomes = self.world.model.list_outcomes(step.state, step.action)
        return any((other.probability or 0) > (step.probability or 1) for other in outcomes)

    def move_pointer(self, pointer: int | None, arrow: str, state: int) -> int | None:
        if self.is_directional:
            return None
        actions = self._list_legal_actions(state)
        return move_action_pointer(actions, pointer, arrow) if actions else pointer or 0

    def list_title_settings(self) -> list[str]:
        return ["partially observable"] if self.world.hidden_information else []

    def _list_indistinguishable_states(self, state: int) -> list[int]:
        """Return the states with the observation of `state`, or none if it alone has that."""
        model, indices = self.world.model, np.asarray(self.world.observation_indices)
        states = np.flatnonzero((indices == indices[state]) & model.active_mask).tolist()
        return states if len(states) > 1 and state in states else []

    def _list_legal_actions(self, state: int) -> list[int]:
        model = self.world.model
        return np.flatnonzero(model.legal[state] & model.active_mask[state]).tolist()

    @cached_property
    def _named_model(self) -> NamedModel:
        return NamedModel(self.world.model, self.world.states, self.world.actions)
