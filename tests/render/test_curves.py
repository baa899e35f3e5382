import numpy as np

from playground.render.curves import Band, draw_curves


def test_curves_and_bands_are_drawn_at_their_values():
    x = np.arange(1.0, 31)
    bands = [Band(x, np.full(30, 8.0), np.zeros(30)), Band(x, np.ones(30), np.ones(30))]
    lines = draw_curves(bands, "steps", 39, 11).to_plain_text().splitlines()
    assert lines[0] == "   8.00 ┤" + "─────1" + "───────────1" * 2
    assert lines[7].endswith("───2──" + "─────────2──" * 2)
    assert lines[6].endswith("░" * 30)
    assert lines[-1].endswith("30 steps")
