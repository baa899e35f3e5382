"""Opens what a picker chooses. The home screen and the play screen share this."""

from collections.abc import Callable
from pathlib import Path

from textual.screen import Screen

from playground.agents.player_config import PlayerConfig
from playground.controllers.home.sections import load_agent_level
from playground.controllers.picker import kinds
from playground.formats.level_loader import load
from playground.games.level import Level
from playground.mdp.episode import generate_seed
from playground.packs.pack import Pack, resolve_pack
from playground.tui import dialogs
from playground.tui.keys import OpenCommand
from playground.tui.navigation import PlayRoute, ReplayRoute, Route
from playground.tui.picker import Picker
from playground.tui.screen import BaseScreen
lazy from playground.formats.recording import read_recording
lazy from playground.packs.progress import resume_pack


class Opener:
    def __init__(
        self,
        screen: BaseScreen,
        level: Level | None,
        config: PlayerConfig | None = None,
        replaces_screen: bool = False,
        show_pack: Callable[[Pack], None] | None = None,
        seed: int | None = None,
    ) -> None:
        """`level`, `config` and `seed` are the current ones. By default, a pack is played."""
        self._screen, self._level, self._config = screen, level, config or PlayerConfig()
        self._replaces_screen, self._show_pack, self._seed = replaces_screen, show_pack, seed

    def run_command(self, command: OpenCommand) -> None:
        match command:
            case "menu":
                self.show_menu()
            case "policy":
                self.pick_policy()
            case "opponent":
                self.pick_opponent()

    def show_menu(self) -> None:
        options = {"A level or a pack": self.pick_level}
        if self._level is not None:
            options["A policy, to watch on this level"] = self.pick_policy
            if self._level.opponent_name is not None:
                options["An opponent for this level"] = self.pick_opponent
        options["A saved agent, to watch on its own level"] = self.pick_agent
        options["A recording"] = self.pick_recording
        dialogs.show_menu(self._screen, "Open", options)

    def pick_policy(self) -> None:
        opponent = self._config.opponent
        # Options such as --action-order describe the replaced policy, unless there is an opponent.
        options = None if opponent is None else self._config.policy_options
        self._pick_players(
            kinds.POLICY,
            lambda spec: PlayerConfig([spec], opponent, options, self._config.start_state),
        )

    def pick_opponent(self) -> None:
        policies = self._config.policies
        options = self._config.policy_options if policies else None
        kind = kinds.POLICY_OPPONENT if policies else kinds.OPPONENT
        self._pick_players(kind, lambda spec: PlayerConfig(policies, spec, options))

    def pick_agent(self) -> None:
        def create_route(spec: str) -> Route:
            return PlayRoute(load_agent_level(Path(spec)), PlayerConfig([spec]))

        self._pick_route(kinds.AGENT, create_route)

    def pick_recording(self) -> None:
        self._pick_route(kinds.RECORDING, lambda spec: ReplayRoute(*read_recording(Path(spec))))

    def pick_level(self) -> None:
        def create_route(spec: str) -> Route | Pack:
            if not isinstance(pack := resolve_pack(spec), Pack):
                return PlayRoute(load(spec))
            return PlayRoute(resume_pack(pack)) if self._show_pack is None else pack

        self._pick_route(kinds.LEVEL, create_route)

    def _pick_players(
        self, kind: kinds.PickerKind, configure: Callable[[str], PlayerConfig]
    ) -> None:
        if (level := self._level) is None:
            self._screen.show_notification("Select a valid level first.")
        elif kind is not kinds.POLICY and level.opponent_name is None:
            self._screen.show_notification(f"{level.name} has no opponent.")
        else:
            self._pick_route(kind, lambda spec: PlayRoute(level, configure(spec), self._seed))

    def _pick_route(
        self, kind: kinds.PickerKind, create_route: Callable[[str], Route | Pack]
    ) -> None:
        app = self._screen.app
        routes: dict[str, Route | Pack] = {}

        def preload_route(spec: str) -> None:
            route = create_route(spec)
            if isinstance(route, PlayRoute) and route.player_config is not None:
                seed = generate_seed() if route.seed is None else route.seed
                route.player_config.preload_tables(route.level, seed)
                route = route._replace(seed=seed)
            routes[spec] = route

        def create_screen(spec: str) -> Screen[object] | Pack:
            """It runs within the picker, which stays open if the choice is invalid."""
            route = routes[spec]
            return route if isinstance(route, Pack) else app.create_screen(route)

        def show_result(result: Screen[object] | Pack | None) -> None:
            if isinstance(result, Pack) and self._show_pack is not None:
                self._show_pack(result)
            elif isinstance(result, Screen):
                if self._replaces_screen and type(result) is type(self._screen):
                    app.switch_screen(result)
                else:
                    app.push_screen(result)

        app.push_screen(Picker(kind, self._level, create_screen, preload_route), show_result)
