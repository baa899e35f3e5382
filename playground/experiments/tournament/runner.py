"""Plays every match of a tournament. A policy that fails is withdrawn, with its own matches."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing

from playground import limits
from playground.agents.policies.options import PolicySpec
from playground.errors import InputError
from playground.experiments.evaluation.worker import EvaluationSettings
from playground.experiments.tournament.matches import play_match
from playground.experiments.tournament.players import Player, PlayerError
from playground.experiments.tournament.results import Tournament
from playground.games.level import Level
from playground.games.tictactoe.side import Side
from playground.mdp.solution import ProgressCallback

DEFAULT_GAME_COUNT = 100  # for each pair and side


def run_tournament(
    level: Level,
    specs: Mapping[str, PolicySpec],
    settings: EvaluationSettings,
    progress: ProgressCallback = lambda fraction: None,
    on_output: Callable[[str, str], None] = lambda name, text: None,
) -> Tournament:
    """`specs` is by name. After a KeyboardInterrupt, the result has the completed matches."""
    _check_arguments(level, len(specs), settings)
    runner = _Runner(level, specs, settings, progress, on_output)
    try:
        runner.play_matches()
    except KeyboardInterrupt:
        if not runner.tournament.matches:
            raise
        runner.tournament.interrupted = True
    return runner.tournament


def _check_arguments(level: Level, policy_count: int, settings: EvaluationSettings) -> None:
    if level.opponent_name is None:
        raise InputError(
            f"--tournament needs a game for two players, and {level.id} has no opponent. Leave it"
            " out to rank the policies."
        )
    for flag, value in (("--opponent", settings.opponent), ("--start-state", settings.start_state)):
        if value is not None:
            raise InputError(
                f"{flag} is not used in a tournament, where the policies play each other from the"
                " level's start. Leave it out."
            )
    if policy_count < 2:
        raise InputError("--tournament needs at least two different policies. Add a --policy.")
    limits.require_within(policy_count, limits.TOURNAMENT_POLICIES, "policies", "Enter fewer.")
    game_count = policy_count * (policy_count - 1) * (settings.episodes or DEFAULT_GAME_COUNT)
    limits.require_within(game_count, limits.TOURNAMENT_GAMES, "games", "Lower --episodes.")


class _Runner:
    """Each entrant is loaded once for each side. Only one first player is loaded at a time."""

    def __init__(
        self,
        level: Level,
        specs: Mapping[str, PolicySpec],
        settings: EvaluationSettings,
        progress: ProgressCallback,
        on_output: Callable[[str, str], None],
    ) -> None:
        self._specs, self._settings = list(specs.values()), settings
        self._progress, self._on_output = progress, on_output
        assert isinstance(level.world, Side)
        # Swapping also replaces the level's opponent with one that reaches every position.
        swapped = level.swap_sides()
        restored = swapped.swap_sides()
        is_second = level.world.config.opponent_opens
        self._first_level, self._second_level = (
            (swapped, restored) if is_second else (restored, swapped)
        )
        sides, game_count = self._first_level.side_names, settings.episodes or DEFAULT_GAME_COUNT
        assert sides is not None
        self.tournament = Tournament(level, list(specs), sides, settings.seed, game_count)

    def play_matches(self) -> None:
        indices = range(len(self._specs))
        with ExitStack() as stack:
            opponents = [self._load_player(index, self._second_level, stack) for index in indices]
            for index in indices:
                with ExitStack() as player_stack:
                    player = self._load_player(index, self._first_level, player_stack)
                    for opponent in opponents:
                        self._play_match(player, opponent)
                        if opponent.index in self.tournament.errors:
                            opponent.close()  # it may be in an infinite loop

    def _load_player(self, index: int, level: Level, stack: ExitStack) -> Player:
        tournament = self.tournament
        player = Player(index, tournament.names[index], self._settings, self._on_output)
        stack.enter_context(closing(player))
        try:
            if index not in tournament.errors:
                player.load_policy(self._specs[index], level)
                tournament.notes.setdefault(index, {}).update(dict.fromkeys(player.notes))
        except PlayerError as failure:
            tournament.withdraw_policy(failure.index, failure.error)
        return player

    def _play_match(self, first: Player, second: Player) -> None:
        tournament, side, count = self.tournament, self._first_level.world, len(self._specs)
        if first.index == second.index or tournament.errors.keys() & {first.index, second.index}:
            return

        def report_progress(fraction: float) -> None:
            self._progress((first.index * count + second.index + fraction) / count**2)

        assert isinstance(side, Side)
        try:
            report_progress(0.0)
            tournament.matches[first.index, second.index] = play_match(
                side, first, second, tournament.seed, tournament.episodes, report_progress
            )
        except PlayerError as failure:
            tournament.withdraw_policy(failure.index, failure.error)
            (first if failure.index == first.index else second).close()
