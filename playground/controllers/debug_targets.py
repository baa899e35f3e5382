"""What a click on a watched board selects, and what the inspector opens on."""

from typing import NamedTuple

from playground.controllers.inspector import InspectedPolicy
from playground.controllers.play.controller import PlayController
from playground.experiments.debugging.breakpoints import get_agent_cell
from playground.mdp.solution import Solution
from playground.render.overlay import Overlay
from playground.render.scene import View
from playground.render.tilemap import TileScene


class ClickTarget(NamedTuple):
    state: int | None = None
    condition: str | None = None  # of a breakpoint there


def find_click_target(
    controller: PlayController, session_index: int, view: View, column: int, row: int
) -> ClickTarget:
    """There is no target while a human is to move, or while the board hides the true state."""
    level, overlay = controller.level, controller.get_overlay(session_index)
    is_hidden = overlay is None and level.world.hidden_information
    if controller.session.is_manual or controller.session.awaited_human or is_hidden:
        return ClickTarget()
    state = controller.match.sessions[session_index].displayed_state
    scene = level.look.scene(state, overlay=overlay or Overlay())
    clicked_state = scene.get_state_at(view, column, row) if controller.analyzer.has_model else None
    condition = None if clicked_state is None else f"state={clicked_state}"
    # Where a cell has many states, as with keys or enemies, all of them should match.
    if isinstance(scene, TileScene) and get_agent_cell(level, state):
        model = level.world.model
        is_one_to_one = model is not None and model.state_count == scene.board.tile_indices.size
        cell = scene.get_cell_at(view, column, row)
        if cell is not None and not (is_one_to_one and condition):
            condition = "cell={},{}".format(*cell)
    return ClickTarget(clicked_state, condition)


def list_inspected_policies(
    controller: PlayController, solution: Solution, first_index: int
) -> list[InspectedPolicy]:
    """Return each session's policy, from the session `first_index` on."""
    sessions, overlays = controller.match.sessions, controller.overlays
    action_order = controller.config.policy_options.get("action_order")
    return [
        InspectedPolicy(
            session.player.name, overlays.prepare_analysis(session, solution), action_order
        )
        for session in [*sessions[first_index:], *sessions[:first_index]]
    ]


def get_inspected_state(controller: PlayController, session_index: int) -> int:
    """Return the displayed state or, after a mistake or a termination, the previous one."""
    episode = controller.match.sessions[session_index].displayed_episode
    hit = controller.debugger.hit
    is_mistake = hit is not None and any(entry.kind == "mistake" for entry in hit.breakpoints)
    is_past = episode.history and (episode.terminated or is_mistake)
    return int(episode.history[-1].state if is_past else episode.state)
