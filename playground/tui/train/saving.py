"""Ctrl+S on the training screen: the agent, a picture with the plots, or a GIF of the agent."""

from collections.abc import Sequence
from functools import partial

from playground.agents.learning.policy_file import get_default_suffix
from playground.controllers import saving
from playground.controllers.training.controller import TrainingController
from playground.controllers.training.monitor import PlotData
from playground.controllers.training.plots import build_plot_panels
from playground.formats.agent_directory import find_unused_agent_name
from playground.formats.agent_file import AGENT_SUFFIXES
from playground.formats.files import parse_path
from playground.formats.parameter_file import AgentParameters
from playground.formats.suffixes import describe_formats
from playground.mdp.policy import Policy
from playground.tui.dialogs import Field, Form, require_unused_path
from playground.tui.saving import list_board_formats, start_saving
from playground.tui.screen import BaseScreen


def open_agent_form(
    screen: BaseScreen, controller: TrainingController, plots: Sequence[PlotData]
) -> None:
    snapshot, checkpoint, level = controller.snapshot, controller.checkpoint, controller.level
    if snapshot is None or checkpoint is None:
        return
    agent_format = saving.SaveFormat("the agent", partial(controller.save_agent, checkpoint))
    is_table = not isinstance(checkpoint.export, str | AgentParameters)
    suffixes = AGENT_SUFFIXES if is_table else [get_default_suffix(checkpoint.export)]
    formats = dict.fromkeys(suffixes, agent_format)
    details = [snapshot.title, f"after {checkpoint.step_count:,} steps"]
    plot_panels = build_plot_panels(plots, controller.previous_runs)
    formats |= list_board_formats(screen, controller.displayed_level, [details], plot_panels)
    config = controller.create_player_config()
    # A user's code, as the agent or the opponent, runs only in the training process.
    if config and isinstance(agent := config.policies[0], Policy) and level.opponent is None:
        formats |= saving.list_rollout_formats(level, agent, None)

    def save_to_file(texts: dict[str, str]) -> None:
        text = texts["name"].strip() or name
        if parse_path(text).suffix[1:2].isalpha():  # a name such as alpha-0.5 has no suffix
            start_saving(screen, *saving.resolve_output(text, formats))
        else:
            start_saving(screen, require_unused_path(checkpoint.resolve_path(text)), agent_format)

    name = find_unused_agent_name(level.id, snapshot.settings.learner_name)
    is_source = isinstance(checkpoint.export, str)
    hint = "Open the agent with --policy." if is_source else "A name goes on the home screen."
    hint += f" A path ends in {describe_formats(formats)}."
    screen.app.push_screen(Form("Save the agent", [Field("name", name, hint)], save_to_file))
