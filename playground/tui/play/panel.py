"""The blocks of text that the play and replay screens are built from."""

from collections.abc import Hashable, Sequence

import numpy as np

from playground.agents.session import Session
from playground.controllers.play.analyzer import Analyzer
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.mdp.policy import HumanPolicy, Step
from playground.render.overlay import Overlay, format_to_width
from playground.render.text_layout import clip_player_name, clip_text, pad_text
from playground.text import format_number, format_percent
from playground.tui.keys import format_overlay_title
from playground.tui.lines import (
    LABEL_WIDTH,
    Line,
    Span,
    break_at_comma,
    format_labelled,
    format_rule,
    format_sparkline,
    format_stars,
    get_sign_role,
    join_spans,
    justify_ends,
    measure_width,
    wrap_line,
)
from playground.tui.states import (
    format_action,
    format_observation_index,
    format_reward,
    format_state,
)
lazy from playground.mdp.coaching import Review

_RESULT_LABELS = frozendict(win="won", loss="lost", draw="drawn", timeout="truncated")
_VECTOR_COLUMN_WIDTH = 6
_RESULT_ROLES = frozendict(win="good", loss="bad", draw="agent", timeout="warning")
_COACH_ROLES = frozendict(pending="dim", optimal="good", inconclusive="", suboptimal="bad")


def format_return(value: float) -> str:
    return format_number(value, 3 if abs(value) < 100 else 2)


def get_subject(player_names: str) -> str:
    """Return the pronoun for a sentence about how an episode was played."""
    return "You" if HumanPolicy.name in player_names.split(" and ") else "It"


def format_heading(
    level: Level, episode: Episode, details: list[Span], overlay: Overlay | None
) -> tuple[str, list[Span]]:
    settings = [f"seed {episode.seed}", *level.look.list_title_settings()]
    progress = (f"step {len(episode.history):,}/{level.max_steps:,}", "strong")
    return level.name, [*settings, *details, *format_overlay_title(overlay), progress]


def format_ending(level: Level, episode: Episode) -> list[Span]:
    text = level.look.describe_ending(episode) if episode.is_over else "Episode in progress."
    role = get_result_style(level, str(episode.result))[1]
    return [(text, f"{role} strong"), f"  Return {format_return(episode.discounted_return)}  "]


def format_decision_rating(review: Review) -> list[Span]:
    """The label keeps the stars apart from the outcome, which they do not depend on."""
    return [("Decisions ", "dim"), *format_stars(review.stars)]


def get_result_style(level: Level, result: str) -> tuple[str, str]:
    """Return the label and the role of `result`."""
    if result == "timeout" and level.look.is_continuing:
        return "completed", "good"
    return _RESULT_LABELS.get(result, ""), _RESULT_ROLES.get(result, "")


def format_coach(analyzer: Analyzer, episode: Episode, width: int, shows_hint: bool) -> list[Line]:
    message = analyzer.build_coach_message(episode, shows_hint)
    return format_labelled("Coach", [(message.text, _COACH_ROLES[message.kind])], width, 2)


def _build_step_fields(
    level: Level, episode: Episode, state: Hashable, shows_true_state: bool = False
) -> dict[str, Line]:
    action: Line = [("none yet", "dim")]
    reward: Line = action
    if episode.history:
        step = episode.history[-1]
        action = [format_action(level, step)]
        reward = [
            format_reward(step.reward),
            (f"  mean {format_number(episode.average_reward)} per step", "dim"),
        ]
    is_discounted = level.gamma < 1
    fields: dict[str, Line] = {
        "State": format_state(level, state, shows_true_state),
        "Action": action,
        "Reward": reward,
        "Return": [
            (format_return(episode.discounted_return), "strong"),
            (f" {'discounted' if is_discounted else 'undiscounted'}, γ {level.gamma:g}", "dim"),
        ],
    }
    if is_discounted:
        total = format_number(episode.total_reward, 2 if abs(episode.total_reward) < 100 else 1)
        fields[""] = [total, (" undiscounted", "dim")]
    return fields


def format_step(
    level: Level, episode: Episode, state: Hashable, width: int, shows_true_state: bool
) -> list[Line]:
    """Format the state, the latest action and its reward, and the return."""
    # Fixed heights, so that the lines below do not move as the numbers change.
    state_line_count = min(17 * _get_vector_size(level) // max(width - LABEL_WIDTH, 1) + 1, 3)
    line_counts = {"State": state_line_count, "Action": 2}
    fields = _build_step_fields(level, episode, state, shows_true_state)
    fields["State"] = break_at_comma(fields["State"], width - LABEL_WIDTH)
    return [
        line
        for label, text in fields.items()
        for line in format_labelled(label, text, width, line_counts.get(label, 1), 3)
    ]


def format_policy(
    actions: Sequence[str], probabilities: Sequence[float] | None, width: int, allows_bars: bool
) -> list[Line]:
    """Format the action probabilities from which the latest action was sampled."""
    uses_bars = allows_bars and len(actions) <= 9
    if probabilities is None:
        line_count = len(actions) if uses_bars else 2
        return format_labelled("Policy", [("none yet", "dim")], width, line_count)
    pairs = list(zip(actions, probabilities, strict=True))
    if uses_bars:
        name_width = min(max(map(len, actions)), 12)
        bar_width = width - LABEL_WIDTH - name_width - 8
        return [
            [
                (("" if index else "Policy").ljust(LABEL_WIDTH), "dim"),
                pad_text(name, name_width + 1),
                ("━" * round(probability * bar_width), "agent"),
                ("─" * (bar_width - round(probability * bar_width)), "dim"),
                f"{format_percent(probability):>7}",
            ]
            for index, (name, probability) in enumerate(pairs)
        ]
    support = sorted((pair for pair in pairs if pair[1] > 0), key=lambda pair: -pair[1])
    text = ", ".join(
        f"{name}\N{NO-BREAK SPACE}{format_percent(probability)}" for name, probability in support
    )
    if len(support) > 4 and support[0][1] == support[-1][1]:
        text = f"{len(support)} actions, {format_percent(support[0][1])} each"
    return format_labelled("Policy", [(text, "agent")], width, min_line_count=2)


def _get_vector_size(level: Level) -> int:
    """Return the length of an observation that is a vector of real numbers, and otherwise 0."""
    bounds = level.world.observation_bounds
    return np.size(bounds[0]) if bounds is not None and np.ndim(bounds[0]) == 1 else 0


def _format_vector_rows(level: Level, steps: dict[int, Step], width: int) -> list[Line]:
    """Format a header, and each step's observation, as far as it fits, action and reward."""
    time_width = len(str(max(steps)))
    component_count = min(_get_vector_size(level), (width - time_width - 8) // _VECTOR_COLUMN_WIDTH)
    vector_width = component_count * _VECTOR_COLUMN_WIDTH
    remaining_width = width - time_width - vector_width - 1
    reward_width = 7 if remaining_width >= 14 else 0

    def format_row(time: object, observation: str, action: str, reward: str) -> str:
        suffix = pad_text(action, remaining_width - reward_width)
        suffix += reward.rjust(reward_width) if reward_width else ""
        return f"{time:>{time_width}}{observation:{vector_width}} {suffix}"

    header = format_row("t", " observation", "action", "reward")
    lines: list[Line] = [[(header, "dim")]]
    for time, step in steps.items():
        vector = level.world.get_observation(step.state)[:component_count]
        texts = (format_to_width(float(value), _VECTOR_COLUMN_WIDTH - 1) for value in vector)
        observation = "".join(text.rjust(_VECTOR_COLUMN_WIDTH) for text in texts)
        reward = format_to_width(step.reward, 6)
        lines.append(format_row(time, observation, level.actions[step.action], reward))
    return lines


def format_history(level: Level, episode: Episode, width: int, height: int) -> list[Line]:
    """Format the latest steps, padded to `height` lines."""
    if height < 3 or not episode.history:
        return [""] * height
    first_index = max(len(episode.history) - (height - 2), 0)
    steps = dict(enumerate(episode.history[first_index:], first_index + 1))
    format_rows = _format_vector_rows if _get_vector_size(level) else _format_index_rows
    lines = [format_rule("History", width), *format_rows(level, steps, width)]
    return lines + [""] * (height - len(lines))


def _format_index_rows(level: Level, steps: dict[int, Step], width: int) -> list[Line]:
    """Format a header, and each step's observation indices, action and reward."""
    time_width = len(str(max(steps))) + 1
    has_indices = level.world.is_tabular and level.world.observation_count > 1
    state_width = max(len(str(level.world.observation_count)), 5) + 1 if has_indices else 0
    name_width = max(width - time_width - 2 * state_width - 9, 4)

    def format_cells(time: object, state: str, name: str, reward: str, target: str) -> list[str]:
        state, target = (text.rjust(state_width) if has_indices else "" for text in (state, target))
        return [
            f"{time:>{time_width}}{state}  ",
            pad_text(name, name_width),
            f"{reward:>7}",
            target,
        ]

    header = "".join(format_cells("t", "state", "action", "reward", "next"))
    lines: list[Line] = [[(header, "dim")]]
    for time, step in steps.items():
        has_slipped, name = level.look.has_slipped(step), level.actions[step.action]
        name = clip_text(name, name_width - 2) + " ~" if has_slipped else name
        reward = f"{step.reward:+.{3 + (abs(step.reward) >= 1000)}g}" if step.reward else "0"
        index = format_observation_index(level, step.state)
        next_index = format_observation_index(level, step.next_state)
        cells = format_cells(time, index, name, reward, next_index)
        roles = ("", "warning" if has_slipped else "", get_sign_role(step.reward), "")
        lines.append(list(zip(cells, roles, strict=True)))
    return lines


def get_winner_labels(session: Session) -> dict[str, str]:
    """Name the winner of a game against a human, by result: "X (x.npz)" or "O (you)"."""
    side, other_side = session.level.side_names or ("Player 1", "Player 2")
    if session.is_manual:
        return {"win": side, "loss": other_side}
    name = clip_player_name(session.player.name, 16)
    return {"win": f"{side} ({name})", "loss": f"{other_side} (you)"}


def _format_result_counts(session: Session) -> Line:
    """Against a human, a win and a loss are ambiguous, so each names the winner."""
    winners = get_winner_labels(session) if session.has_human_opponent else {}
    spans = []
    for result, count in session.statistics.result_counts.items():
        label, role = get_result_style(session.level, result)
        if result in winners:
            spans.append((f"{winners[result]} won {count:,}".replace(" ", "\xa0"), ""))
        elif count:
            spans.append((f"{count:,} {label}", role))
    return join_spans(spans)


def format_statistics(session: Session, optimum: Line, width: int) -> list[Line]:
    """Format the results and returns of the finished episodes, above the `optimum`, if any."""
    statistics = session.statistics
    if not (statistics.episode_count or optimum):
        return []
    lines = [format_rule(f"Episodes {statistics.episode_count:,}", width)]
    if statistics.episode_count:
        latest = f"last {format_return(statistics.recent_returns[-1])} "
        sparkline_width = max(width - LABEL_WIDTH - len(latest), 1)
        sparkline = format_sparkline(list(statistics.recent_returns)[-sparkline_width:])
        mean = (format_return(statistics.mean_return), "strong")
        lines += wrap_line(_format_result_counts(session), width, 2)
        lines += format_labelled("Returns", [latest, *sparkline], width, max_line_count=1)
        lines += format_labelled("Mean", [mean], width, max_line_count=1)
    if optimum:
        lines.append([("Optimal expected return", "dim")])
        lines += format_labelled("", optimum, width, max_line_count=1)
    return lines


def format_compact_session(session: Session, width: int) -> list[Line]:
    """Format a session in seven lines, for one of several policies side by side."""
    episode, statistics = session.displayed_episode, session.statistics
    result = str(episode.result)
    name = (clip_player_name(session.player.name, width // 2), "agent strong")
    result_label, result_role = get_result_style(session.level, result)
    progress = result_label or f"step {len(episode.history):,}"
    fields = _build_step_fields(session.level, episode, session.displayed_state)
    fields.pop("", None)
    for label in ("State", "Reward", "Return"):
        if measure_width(fields[label]) > width - LABEL_WIDTH:  # keep only the number
            fields[label] = fields[label][:1]
    count = statistics.episode_count
    fields["Mean"] = f"{format_return(statistics.mean_return)} over {count:,}" if count else ""
    fields["Results"] = _format_result_counts(session)
    lines = (format_labelled(*field, width, max_line_count=1)[0] for field in fields.items())
    return [justify_ends([name], [(progress, result_role)], width), *lines]
