"""Each maze's optimal policy matches the level's description."""

from pytest import approx

from playground.mdp.reachability import find_shortest_win_length
from tests.levels.solved_level import SolvedLevel


def test_t_maze_policy_follows_the_rewards():
    assert SolvedLevel("maze/t-maze").get_optimal_actions(1, 3) == {"left"}
    assert SolvedLevel("maze/t-maze-swapped").get_optimal_actions(1, 3) == {"right"}


def test_key_is_part_of_the_state():
    solved = SolvedLevel("maze/key")
    assert solved.get_optimal_actions(3, 5) == {"up"}
    assert solved.get_optimal_actions(3, 5, eaten_mask=1) == {"down"}


def test_two_bites_puddle_costs_less_than_the_shock():
    assert SolvedLevel("maze/two-bites").count_visits(1, 3) == 0
    assert SolvedLevel("maze/two-bites", tiles={"shock": {"reward": -0.1}}).trace_tiles() == "!C"


def test_gamma_selects_between_the_near_and_the_delayed_reward():
    myopic, far_sighted = SolvedLevel("maze/crumb-or-cheese"), SolvedLevel("maze/patience")
    assert (myopic.trace_tiles(), myopic.value) == ("*", approx(0.3 * 0.85**2))
    assert (far_sighted.trace_tiles(), far_sighted.value) == ("C", approx(0.95**16))
    assert SolvedLevel("maze/crumb-or-cheese", gamma=0.95).value == approx(far_sighted.value)


def test_reckless_step_cost_makes_shocks_optimal():
    solved = SolvedLevel("maze/reckless")
    assert (solved.count_visits(3, 2), solved.count_visits(3, 6)) == (1, 0)
    assert SolvedLevel("maze/reckless", step_reward=0).trace_tiles() == "C"
    assert SolvedLevel("maze/reckless", step_reward=-0.3, gamma=1).trace_tiles() == "!!C"


def test_pay_later_prefers_the_discounted_larger_penalty():
    assert SolvedLevel("maze/pay-later").trace_tiles() == "XC"
    assert SolvedLevel("maze/pay-later", gamma=0.99).trace_tiles() == "!C"


def test_trapdoors_shortest_path_uses_the_farthest_corner():
    solved = SolvedLevel("maze/trapdoors")
    assert (solved.trace_tiles(), solved.evaluation.steps, solved.count_visits(6, 1)) == (
        "BEC",
        6,
        1,
    )
    disabled = {character: {"send_to": False} for character in "ABE"}
    assert SolvedLevel("maze/trapdoors", tiles=disabled).evaluation.steps > 12


def test_farm_repeats_a_renewable_reward():
    solved = SolvedLevel("maze/farm")
    assert solved.win_probability == 0 and set(solved.trace_tiles()) == {"M"}
    assert SolvedLevel("maze/farm", tiles={"M": {"once": True}}).trace_tiles() == "MC"


def test_useful_shock_shortens_the_path():
    assert SolvedLevel("maze/useful-shock").trace_tiles() == "K!DC"
    assert SolvedLevel("maze/useful-shock", tiles={"shock": {"reward": -1}}).trace_tiles() == "KDC"


def test_locksmith_nearest_key_opens_the_longer_path():
    solved = SolvedLevel("maze/locksmith")
    assert solved.trace_tiles() == "LEEC"
    without_key = SolvedLevel("maze/locksmith", map=solved.level.keys.map.replace("L", "#"))
    assert find_shortest_win_length(without_key.model) > solved.evaluation.steps


def test_three_cheeses_optimal_order_is_not_greedy():
    solved = SolvedLevel("maze/three-cheeses")
    assert solved.get_optimal_actions(1, 5) == {"left"}
    assert (solved.trace_tiles(), solved.evaluation.steps) == ("CCC", 17)


def test_rounds_maximises_the_reward_per_step():
    assert SolvedLevel("maze/rounds").trace_tiles() == "C" * 15
    assert set(SolvedLevel("maze/rounds", gamma=0.5).trace_tiles()) == {"*"}


def test_crumb_trail_is_followed_while_its_reward_exceeds_the_step_cost():
    assert SolvedLevel("maze/crumb-trail").trace_tiles() == "****C"
    assert SolvedLevel("maze/crumb-trail", step_reward=-0.001).trace_tiles() == "******C"


def test_glue_is_avoided_because_of_its_slip():
    assert SolvedLevel("maze/glue").trace_tiles() == "!C"
    assert SolvedLevel("maze/glue", tiles={"glue": {"slip": 0}}).trace_tiles() == "gC"


def test_try_again_retries_while_failure_has_no_penalty():
    solved = SolvedLevel("maze/try-again")
    assert solved.trace_tiles() == "PPC" and solved.win_probability == approx(1, abs=1e-3)
    assert solved.count_visits(2, 2) == approx(4, abs=0.01)  # attempts
    assert SolvedLevel("maze/try-again", tiles={"drain": {"reward": -0.2}}).trace_tiles() == "C"
