"""Opening the screens from Python. Each call returns when the user quits.

A notebook has no terminal, so there the calls go to `api/notebook.py`.
"""

from collections.abc import Sequence
from contextlib import ExitStack

from playground.agents.player_config import PlayerConfig
from playground.agents.policies.unused_options import reject_unused_options
from playground.agents.provisional import can_start_without_model
from playground.displayable import is_notebook
from playground.formats.level_loader import LevelLike, load
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.packs.pack import Pack
from playground.packs.progress import load_level_or_resume
lazy from playground.agents.policies.options import OpponentSpec, PolicyOptions, PolicySpec
lazy from playground.api.notebook import play_in_notebook, watch_in_notebook
lazy from playground.formats.tables.table import TableKind
lazy from playground.tui.app import require_terminal, run_prepared_screen, run_screen
lazy from playground.tui.play.screen import PlayScreen


def play(
    level: LevelLike | Pack,
    *,
    opponent: OpponentSpec | None = None,
    seed: int | None = None,
    start_state: int | None = None,
    ascii_only: bool = False,
    **keys: object,
) -> Episode | None:
    """Play a level, or a pack's next one. Other keywords change level keys, as in `load`.

    In a notebook, the actions are typed at a prompt, and the episode is returned.
    """
    config = PlayerConfig((), opponent, None, start_state)
    if is_notebook():
        return play_in_notebook(load_level_or_resume(level, **keys), config, seed, ascii_only)
    run_play_screen(load_level_or_resume(level, **keys), config, seed, ascii_only)
    return None


def watch(
    level: LevelLike,
    policy: PolicySpec | None = None,
    *more_policies: PolicySpec,
    opponent: OpponentSpec | None = None,
    seed: int | None = None,
    start_state: int | None = None,
    break_on: str | Sequence[str] = (),
    ascii_only: bool = False,
    exact: bool = False,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    **keys: object,
) -> None:
    """Watch `policy`, by default the optimal one. Several play side by side, on the same seeds.

    In a notebook, each policy's first episode is shown as a GIF.
    """
    options = PolicyOptions(exact=exact, table=table, action_order=action_order)
    reject_unused_options(options, [policy, *more_policies, opponent])
    config = PlayerConfig((policy, *more_policies), opponent, options, start_state)
    show = watch_in_notebook if is_notebook() else run_play_screen
    show(load(level, **keys), config, seed, ascii_only, break_on)


def run_play_screen(
    level: Level,
    config: PlayerConfig,
    seed: int | None,
    ascii_only: bool,
    break_on: str | Sequence[str] = (),
) -> None:
    def create_screen() -> PlayScreen:
        screen = PlayScreen(level, config, seed)
        stack.callback(lambda: screen.controller.match.close())
        if break_on:
            screen.controller.debugger.set_conditions(break_on)
            screen.controller.debugger.run_to_breakpoint(includes_start=True)
        return screen

    with ExitStack() as stack:
        is_deferred = not level.world.is_model_ready
        is_deferred &= bool(break_on) or not can_start_without_model(config)
        screen = None if is_deferred else create_screen()
        activity = "Watching" if config.policies else "Playing"
        require_terminal(activity, "For results without one, use solve or evaluate.")
        if screen is None:
            run_prepared_screen(level, create_screen, ascii_only, config)
        else:
            run_screen(screen, ascii_only)
