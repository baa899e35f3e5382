"""`--exact`, `--table` and `--action-order` need a player that can use them."""

import pytest

import playground as pg
from playground.errors import InputError


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("evaluate lake --policy random --exact", "--exact is for your own code or table"),
        ("evaluate lake/ --policy random --policy optimal --table q", "to random or optimal"),
        ("watch lake --exact", "--exact is for a --policy"),
        ("predict lake --policy optimal --action-order up,right,down,left", "--action-order is"),
        ("render lake --out a.png --policy random --table q", "does not apply to random"),
        ("solve tictactoe --opponent perfect --exact", "does not apply to perfect"),
        ("train tictactoe --opponent self --exact", "does not apply to self"),
    ],
)
def test_command_refuses_an_option_that_no_player_uses(cli, arguments, expected):
    result = cli(*arguments.split())
    assert result.status == 2 and expected in result.err


@pytest.mark.parametrize("function", [pg.evaluate, pg.diagnose, pg.predict, pg.watch])
def test_function_refuses_an_option_that_no_player_uses(function):
    with pytest.raises(InputError, match="does not apply to random"):
        function("lake", "random", exact=True)


def test_prediction_applies_the_options_to_its_opponent():
    with pytest.raises(InputError, match="--action-order"):
        pg.predict("tictactoe", opponent=lambda state: 0, action_order="0,1")
