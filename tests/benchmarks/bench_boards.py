"""Monte Carlo tree search beside OpenSpiel's C++ MCTSBot, and the enumeration of boards."""

import time
from functools import partial
from statistics import mean

import playground as pg
from playground.games.tictactoe.rules import Position, Rules
from playground.games.tictactoe.search import EXPLORATION
from playground.games.tictactoe.searcher import Searcher
from playground.mdp.model import Ending
from tests.benchmarks.harness import Result, build_speedup_row, format_duration, start_remote_peers

CONNECT_FOUR = Rules(6, 7, 4, True)
GAME_COUNT = 100
PEER_SIMULATION_COUNT = 2000  # a move, in the match: about 20 ms
PEER_EXPLORATION = 2.0  # the default of OpenSpiel's examples
TIME_SHARE = 0.9  # of the peer's time, so that the last slice cannot put us ahead
SLICE_SIMULATION_COUNT = 500  # ours run between two readings of the clock


def measure_search(rules, simulation_count, seed):
    started = time.process_time()
    report = Searcher(rules, Position(), simulation_count, seed).run_simulations().build_report()
    return report.best_action, report.simulation_count, time.process_time() - started


def measure_simulation_rates(run_peer):
    """Both search the empty board with equal exploration, random rollouts and no solver."""
    for game_name, rules, count, centre, target in (
        ("connect_four", CONNECT_FOUR, 10_000, 3, 8),
        ("connect_four", CONNECT_FOUR, 100_000, 3, 8),
        ("tic_tac_toe", Rules(), 10_000, 4, 2),
    ):
        search_peer = partial(run_peer, "search_position", game_name, [], count)
        rounds = [
            (measure_search(rules, count, seed), search_peer(seed, EXPLORATION, False))
            for seed in range(7)
        ]
        times = []
        for results in zip(*rounds, strict=True):
            actions, counts, durations = zip(*results, strict=True)
            assert set(counts) == {count} and actions.count(centre) > len(actions) / 2
            times.append(min(durations) / count)
        job = f"an MCTS simulation on {game_name}, in a search of {count:,}"
        yield build_speedup_row(job, times[0], "OpenSpiel", times[1], target)


def search_for_duration(position, duration, seed):
    """Return the move and the CPU time, which includes setting up the tree."""
    started = time.process_time()
    searcher = Searcher(CONNECT_FOUR, position, 100 * PEER_SIMULATION_COUNT, seed)
    while searcher.run_simulations(SLICE_SIMULATION_COUNT).remaining_count:
        if time.process_time() - started >= duration:
            break
    return searcher.select_action(), time.process_time() - started


def play_match(run_peer):
    """Each of our moves gets the CPU time of the peer's previous one. The sides alternate."""
    search_peer = partial(run_peer, "search_position", "connect_four")
    counts, our_durations, peer_durations = dict.fromkeys((1, 0, -1), 0), [], []
    for seed in range(GAME_COUNT):
        settings = PEER_SIMULATION_COUNT, seed, PEER_EXPLORATION, True  # with its solver on
        position, moves, our_player = Position(), [], seed % 2
        *_, duration = search_peer([], *settings)
        while not CONNECT_FOUR.get_ending(position):
            if len(moves) % 2 == our_player:
                action, our_duration = search_for_duration(position, TIME_SHARE * duration, seed)
                our_durations.append(our_duration)
            else:
                action, _, duration = search_peer(moves, *settings)
                peer_durations.append(duration)
            position = CONNECT_FOUR.apply_action(position, action).swap_players()
            moves.append(action)
        returns = run_peer("get_returns", "connect_four", moves)  # the peer is the referee
        assert (CONNECT_FOUR.get_ending(position) == Ending.DRAW) == (returns == [0, 0])
        counts[returns[our_player]] += 1
    ours, peer = (format_duration(mean(d)) for d in (our_durations, peer_durations))
    score = (counts[1] + counts[0] / 2) / GAME_COUNT
    return Result(
        f"{GAME_COUNT} games of Connect Four at equal time a move",
        f"{counts[1]} wins, {counts[0]} draws, {ours} a move",
        f"OpenSpiel: {counts[-1]} wins, {peer} a move",
        f"score {score:.0%}",
        "> 50%",
        score > 0.5 and mean(our_durations) <= mean(peer_durations),
    )


def measure_models():
    for rows, columns, line_length, gravity, state_count in (
        (3, 4, 3, False, 111_973),
        (4, 4, 4, True, 161_029),
        (4, 5, 4, True, 3_945_711),
    ):
        level = pg.load(
            "tictactoe", rows=rows, columns=columns, line_length=line_length, gravity=gravity
        )
        started = time.process_time()
        assert level.model.state_count == state_count
        job = f"the model of {rows}x{columns}{' with gravity' * gravity}, {state_count:,} positions"
        yield Result(job, format_duration(time.process_time() - started))


def run_benchmarks():
    measure_search(CONNECT_FOUR, 10_000, 0)  # loads the compiled loop
    with start_remote_peers() as run_peer:
        yield from measure_simulation_rates(run_peer)
        yield play_match(run_peer)
    yield from measure_models()
