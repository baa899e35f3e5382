import pickle
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import playground as pg
from playground.display.plots.learning import compute_moving_average
from playground.display.plots.registry import list_plots
from playground.render.export.style import encode_figure

NAME = r"_$\frac$ <b>"  # mathtext cannot parse it


@pytest.fixture(scope="module")
def level():
    return pg.load("lake", name=NAME)


def create_axes():
    return Figure().add_subplot()


def get_settings():
    """Reading the backend would import pyplot."""
    return {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}


def get_line(axes, label):
    [line] = [line for line in axes.lines if line.get_label() == label]
    return line


RESULT_BUILDERS = {
    "level": lambda level: level,
    "solution": pg.solve,
    "horizon": lambda level: pg.solve(level, 5),
    "check": pg.check,
    "report": lambda level: pg.evaluate(level, "random"),
    "estimate": lambda level: pg.evaluate(level, lambda state: 1, episodes=1),
    "run": lambda level: pg.train(level, steps=300, seed=0),
    "run with no episode": lambda level: pg.train(level, steps=1, seed=0),
    "self-play": lambda _: pg.train("tictactoe", opponent="self", steps=200, seed=0),
    "bandit": lambda _: pg.train("textbook/testbed", "ucb", episodes=1, seed=0),
    "linear": lambda _: pg.train("textbook/mountain-car", "linear-sarsa", steps=200, seed=0),
    "neural": lambda level: pg.train(level, "reinforce", steps=100, seed=0),
    "prediction": lambda level: pg.predict(level, episodes=5, seed=0),
    "sweep": lambda level: pg.sweep(level, alpha=[0.1, 0.5], slip=[0, 0.2], steps=50, seeds=2),
    "comparison": lambda level: pg.compare(level, np.zeros((16, 4))),
    "diagnosis": lambda level: pg.diagnose(level, "random"),
    "review": lambda level: pg.review(level, pg.rollout(level, "random", 0)),
    "marks": lambda _: pg.evaluate("textbook/", ["random"], episodes=1, seed=0),
    "tournament": lambda _: pg.evaluate("tictactoe", ["random", "optimal"], tournament=True),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULT_BUILDERS)
def test_every_plot_and_card_can_be_drawn(level, name):
    result = RESULT_BUILDERS[name](level)
    assert "<b>" not in result._repr_mimebundle_()["text/html"].replace("<p><b>", "")
    for kind in list_plots(result).by_kind:
        axes = create_axes()
        assert result.plot(axes, kind=kind, label=NAME) is axes.figure
        axes.figure.draw_without_rendering()


def test_plot_changes_no_global_state_and_parses_no_text(level):
    settings, had_pyplot = get_settings(), "matplotlib.pyplot" in sys.modules
    figure = pg.train(level, steps=300, seed=0).plot(label=NAME)
    figure.draw_without_rendering()
    assert type(figure) is Figure and figure.canvas.manager is None
    assert sum(text.get_text().strip() == NAME for text in figure.findobj(Text)) == 4
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)
    assert get_settings() == settings
    assert ("matplotlib.pyplot" in sys.modules) == had_pyplot


def test_runs_on_shared_axes_differ_in_colour_and_dashes(level):
    axes = create_axes()
    axes.set_title("Mine")
    for learner in ("q-learning", "sarsa"):
        pg.train(pg.load(level, slip=0), learner, steps=300, seed=0).plot(axes)
    first, second = get_line(axes, "Q-learning"), get_line(axes, "SARSA")
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()
    assert get_line(axes, "optimal").get_ydata() == [1, 1]
    assert (axes.get_title(), axes.get_title("left")) == ("Mine", "")


def test_run_interrupted_in_its_first_stage_has_a_point(level):
    def interrupt(fraction):
        if fraction * 10**9 > 200:
            raise KeyboardInterrupt

    run = pg.train(level, steps=10**9, seed=0, log=True, progress=interrupt)
    [point] = get_line(run.plot(kind="length").axes[0], "Q-learning").get_xydata()
    assert point == pytest.approx([run.steps, run.log["length"].mean()])


def test_moving_average_weights_by_episode_count():
    means, counts = np.arange(10.0), np.array([3, 1] * 5)
    assert compute_moving_average(means, counts)[:3] == pytest.approx([1 / 4, 7 / 7, 10 / 5])


def test_reports_on_shared_axes_get_a_row_and_an_interval_each(level):
    axes = create_axes()
    estimate = pg.evaluate(level, lambda state: 1, episodes=20, seed=0)
    pg.evaluate(level, "optimal").plot(axes)
    estimate.plot(axes, label=NAME)
    axes.figure.draw_without_rendering()
    assert [text.get_text().strip() for text in axes.get_yticklabels()] == ["optimal", NAME]
    [segment] = axes.containers[1].lines[2][0].get_segments()
    bounds = estimate.value - estimate.value_ci95, estimate.value + estimate.value_ci95
    assert segment == pytest.approx(np.column_stack([bounds, (1, 1)]))


def test_review_curve_goes_from_the_start_value_to_the_return(level):
    episode = pg.rollout(level, "random", seed=1)
    values = pg.review(level, episode).plot().axes[0].lines[0].get_ydata()
    assert values[[0, -1]] == pytest.approx([0.596317, episode.discounted_return], abs=1e-6)


def test_prediction_plot_has_the_true_values():
    figure = pg.predict("textbook/random-walk-19", episodes=3, seed=0).plot()
    true_values = get_line(figure.axes[1], "true values").get_ydata()
    assert true_values == pytest.approx(np.linspace(-0.9, 0.9, 19))


def test_pickled_solution_omits_its_level_and_plots_by_state():
    solution = pg.solve(pg.load("tictactoe"))
    data = pickle.dumps(solution)
    assert b"playground.games" not in data
    [line] = pickle.loads(data).plot().axes[0].lines
    assert np.array_equal(line.get_ydata(), solution.values)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "curve"}, "no plot 'curve'. Use values, policy, q, by_state"),
        ({"ax": "policy"}, "not str. Write kind='policy'"),
        ({"ax": np.zeros(2)}, "not ndarray"),
    ],
)
def test_invalid_argument_is_named(level, arguments, message):
    with pytest.raises(pg.InputError, match=message):
        pg.solve(level).plot(**arguments)


@pytest.mark.parametrize("has_own_axes", [False, True])
def test_log_ticks_and_later_labels_are_parsed_as_mathtext(level, has_own_axes):
    figure = pg.solve(level).plot(create_axes() if has_own_axes else None, kind="by_state")
    [axes] = figure.axes
    axes.set(yscale="log", ylim=(1e-12, 1), xlabel=r"$\alpha$", title=r"$\gamma$")
    svg_text = " ".join(ElementTree.fromstring(encode_figure(figure, "svg")).itertext())
    assert "α" in svg_text and "γ" in svg_text and "$" not in svg_text
