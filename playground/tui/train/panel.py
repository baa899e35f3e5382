"""The training screen's side panel, banner and help topics."""

from collections.abc import Hashable

from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import ALPHA, EPSILON, TEMPERATURE
from playground.agents.learning.settings import SAMPLE_AVERAGE
from playground.controllers.training.controller import SLOW_RESPONSE_SECONDS, TrainingController
from playground.controllers.training.monitor import Snapshot
from playground.games.level import Level
from playground.render.text_layout import clip_text
from playground.text import format_count, format_number
from playground.tui import lines
from playground.tui.lines import Line, Span, format_labelled
from playground.tui.states import format_action, format_reward, format_state

TALL_PANEL_HEIGHT = 18  # rows
REWARD_WARNING_STEP_COUNT = 1000
UNRESPONSIVE_SECONDS = 10
_CHOICE_LABELS = frozendict(
    greedy=("greedy", "good"), tied=("greedy, a tie", "good"), exploring=("exploring", "warning")
)
HELP_TOPICS = (
    (
        "Training",
        "The agent does not know the rules. It acts, observes a reward and a next state, and"
        " updates one entry of its table Q: its estimate of that action's value in that state."
        " Watch the values propagate back from the rewards, then press > for maximum speed.",
    ),
    (
        "The update",
        "The TD target is this step's estimate of Q(S,A): the reward R, plus γ times the value of"
        " the next state S'. Using one estimate in another is called bootstrapping. The target"
        " minus Q(S,A) is the temporal-difference (TD) error, and Q(S,A) changes by the learning"
        " rate α times that. γ is the discount factor. With probability ε, the exploration rate,"
        " the agent takes a random action; otherwise it is greedy, and takes one with the highest"
        " Q. Unless you set constants, α and ε decay during the run.",
    ),
    (
        "The plots",
        "Returns are R1 + γ R2 + ... of the training episodes, exploration included. The greedy"
        " policy's value is exact: the expected return if the agent stopped exploring and learning"
        " now. Green dots mark the optimum. The step axis is logarithmic. Earlier runs stay, each"
        " ending in its number.",
    ),
    (
        "The coach",
        "The coach shows the learned value minus the optimal one, and marks the states where a"
        " greedy action is not optimal. A suboptimal action in a rarely visited state causes little"
        " regret (loss of expected return).",
    ),
    (
        "Saving",
        "Saved agents are on the home screen. When you leave, the agent is saved there too, as"
        " LEVEL-latest. The agent that had that name is renamed, not deleted.",
    ),
)
SELF_PLAY_TOPIC = (
    "Self-play",
    "The agent plays either side against a recent copy of itself, which makes one move in ten at"
    " random. Half of the episodes begin in a random position. The worst-case value is the greedy"
    " policy's expected return against the opponent that minimises it: a policy that never loses"
    " has at least the reward of a draw. Green dots mark the minimax value, and X shows that"
    " opponent's play.",
)


def format_side_panel(level: Level, snapshot: Snapshot, width: int, height: int) -> list[Line]:
    """The sections get headings, and then blank lines, if there are spare rows."""
    sections: dict[str, list[Line]] = {
        "Run": _format_progress(snapshot, width, height >= TALL_PANEL_HEIGHT),
        "Experience": _format_transition(level, snapshot, width, height >= TALL_PANEL_HEIGHT),
        "Update": _format_update(snapshot, width),
        "Policy" if snapshot.is_stochastic else "Greedy policy": _format_greedy_policy(
            level, snapshot, width
        ),
        "Result": [
            [(f"{label:16}", "dim"), (text, "strong")] for label, text in snapshot.measures.items()
        ],
    }
    sections = {heading: section for heading, section in sections.items() if section}
    spare_row_count = height - sum(map(len, sections.values()))
    rows: list[Line] = []
    for heading, section in sections.items():
        rows += [""] if spare_row_count >= 2 * len(sections) else []
        rows += [lines.format_rule(heading, width)] if spare_row_count >= len(sections) else []
        rows += section
    return rows


def format_banner(controller: TrainingController) -> Line:
    snapshot, wait_seconds = controller.snapshot, controller.monitor.wait_seconds
    if controller.error is not None:
        return ""
    if wait_seconds > UNRESPONSIVE_SECONDS:
        return [(f"No response for {wait_seconds:.0f} s. r starts again.", "warning")]
    if snapshot is None:
        return [("Initialising…", "dim")]
    if wait_seconds > SLOW_RESPONSE_SECONDS:
        return [("Compiling, solving or waiting for the learner…", "dim")]
    if snapshot.step_count >= REWARD_WARNING_STEP_COUNT and not snapshot.has_reward:
        return [("No reward seen yet. Try a higher epsilon or initial_q, under f.", "warning")]
    if runs := [f"{number} {_format_run(run)}" for number, run in controller.previous_runs.items()]:
        return [("Earlier: ", "dim"), *lines.join_spans(runs[::-1])]
    if controller.is_finished:
        return "Finished. To compare, change the learner with f and start a new run with r."
    tip = "It shows one step at a time. Press > to train at maximum speed."
    return "" if controller.pace.is_max_speed else [(tip, "dim")]


def _format_run(run: Snapshot) -> str:
    """Return the learner's title and its constant hyperparameters."""
    words = [clip_text(run.title, 20)]
    for symbol, setting in (("α", ALPHA), ("ε", EPSILON), ("τ", TEMPERATURE)):
        schedule = run.settings.get_value(setting)
        if schedule and (schedule == SAMPLE_AVERAGE or schedule.first == schedule.last):
            words.append(f"{symbol} {schedule}")
    params = run.settings.params
    return " ".join([*words, *(f"{name} {params[name]}" for name in "nc" if name in params)])


def _format_row(label: str, line: Line, width: int) -> Line:
    return format_labelled(label, line, width, max_line_count=1)[0]


def _format_progress(snapshot: Snapshot, width: int, is_tall: bool) -> list[Line]:
    current, percent = snapshot.hyperparameters, int(snapshot.completed_fraction * 100)
    unit = "episodes" if snapshot.settings.episodes else "steps"
    episodes: Line = [
        (f"{snapshot.episode_count:,}", "strong"),
        (f"  {percent}% of the {unit}", "dim"),
    ]
    parameter_texts = {"learning rate α": f"{current.alpha:.2g}"} if current.alpha else {}
    parameter_texts |= {"learning rate α": "1/n"} if current.is_sample_average else {}
    if current.temperature:
        parameter_texts["temperature τ"] = f"{current.temperature:.2g}"
    elif snapshot.settings.get_value(EPSILON):
        parameter_texts["exploration rate ε"] = f"{current.epsilon:.2g}"
    parameter_texts["discount factor γ"] = f"{current.gamma:g}"
    if not is_tall:  # only the symbols fit; the help names them
        text = "  ".join(f"{name[-1]} {value}" for name, value in parameter_texts.items())
        return [_format_row("Episodes", episodes, width), _format_expression("Params", text, width)]
    rows: list[Line] = [
        [(f"{name[0].upper() + name[1:]:19}", "dim"), text]
        for name, text in parameter_texts.items()
    ]
    return [_format_row("Episodes", episodes, width), *rows]


def _format_transition(level: Level, snapshot: Snapshot, width: int, is_tall: bool) -> list[Line]:
    step, look = snapshot.latest_step, level.look
    if step is None:
        return format_labelled("State", [("no step yet", "dim")], width, min_line_count=5 + is_tall)

    def format_state_row(label: str, state: Hashable) -> Line:
        if snapshot.q is None and level.world.model is None:  # the learner uses no table's index
            return _format_row(label, look.describe(state), width)
        return _format_row(label, format_state(level, state, shows_true_state=True), width)

    action: list[Span] = [format_action(level, step)]
    if snapshot.update is not None and snapshot.update.choice:
        label, role = _CHOICE_LABELS[snapshot.update.choice]
        action.insert(0, (f"{label}: ", role))
    reward: list[Span] = [format_reward(step.reward)]
    reward += [(f"  ends in a {step.ending.result}", "dim")] if step.ending else []
    if snapshot.scene is not None:  # a bandit has one state
        return [_format_row("Action", action, width), _format_row("Reward", reward, width)]
    return [
        format_state_row("State", step.state),
        *format_labelled("Action", action, width, min_line_count=2 + is_tall),
        _format_row("Reward", reward, width),
        format_state_row("Next", step.next_state),
    ]


def _format_update(snapshot: Snapshot, width: int) -> list[Line]:
    if snapshot.update is None and snapshot.diagnostics:
        items = [*snapshot.diagnostics.items()][:4]
        rows: list[Line] = [
            [(f"{name.replace('_', ' ')} ", "dim"), f"{value:.3g}"] for name, value in items
        ]
        return rows + [""] * (4 - len(rows))
    if snapshot.update is None:  # blank, so that the sections below do not move
        return [""] * 4 if snapshot.completed_fraction < 1 else []
    _, (target_formula, target), (change, result), side_effect, subject = snapshot.update
    heading = f"TD target {target_formula}" if subject == UpdateRecord().subject else target_formula
    heading = heading if len(heading) <= width else target_formula
    return [
        lines.wrap_line([(heading, "dim")], width, 1)[0],
        _format_expression("", target, width),
        _format_expression(subject if change else "", change, width),
        _format_row("", [(result, "strong"), (f"  {side_effect}", "dim")], width),
    ]


def _format_expression(label: str, text: str, width: int) -> Line:
    """A truncated expression is useless, so a long one displaces the label."""
    fits = lines.LABEL_WIDTH + len(text) <= width
    return _format_row(label, text, width) if fits else text.rjust(width)


def _format_greedy_policy(level: Level, snapshot: Snapshot, width: int) -> list[Line]:
    optimal_value, suboptimal_counts = snapshot.optimal_value, snapshot.suboptimal_counts
    if optimal_value is None or suboptimal_counts is None or not snapshot.greedy_values:
        return []
    is_partially_observable = bool(level.world.hidden_information)
    greedy_value, optimum = (
        format_number(value, 3 if abs(value) < 10 else 1)
        for value in (snapshot.greedy_values[-1][1], optimal_value)
    )
    label = " bound " if is_partially_observable else " V* "
    spans: list[Span] = [(greedy_value, "strong"), (label, "dim"), (optimum, "good")]
    title = "Greedy policy value "
    title = title if lines.measure_width([title, *spans]) <= width else "V(greedy) "
    title = "Policy value " if snapshot.is_stochastic else title
    rows: list[Line] = [[(title, "dim"), *spans]]
    if not is_partially_observable:
        suboptimal_count, state_count = suboptimal_counts
        text = f"{suboptimal_count:,}/{format_count(state_count, 'state')}"
        titles = "Suboptimal action in ", "Suboptimal in ", "Suboptimal "
        title = next((title for title in titles if len(title + text) <= width), "Subopt. ")
        rows.append([(title, "dim"), (text, "" if suboptimal_count else "good")])
    return rows
