"""The play screen's title, side panel and banner."""

from playground.controllers.pace import MAX_READABLE_SPEED
from playground.controllers.play.controller import PlayController
from playground.render.text_layout import clip_player_name
from playground.text import format_count
from playground.tui.lines import Line, Span, measure_width, wrap_line
from playground.tui.play import debugger, panel
lazy from playground.controllers.model_loader import COUNTING_STATUS
lazy from playground.controllers.play.annotations import summarize_review
lazy from playground.tui.play.preview import format_preview
lazy from playground.tui.play.search import format_search


def format_heading(controller: PlayController) -> tuple[str, list[Span]]:
    session, session_count = controller.session, len(controller.match.sessions)
    player_name = session.player.name if session_count == 1 else f"{session_count} policies"
    details: list[Span] = [(clip_player_name(player_name, 24), "agent")]
    if controller.pace.is_running or not session.is_manual:
        details.append(controller.pace.describe_speed())
    overlay = controller.get_overlay()
    if overlay is None and controller.overlays.kind is not None and controller.analyzer.has_model:
        details.append(("computing…", "dim"))
    episode = session.displayed_episode
    title, details = panel.format_heading(session.level, episode, details, overlay)
    return title, [f"episode {episode.number + 1:,}", *details]


def format_side(controller: PlayController, index: int, width: int, height: int) -> list[Line]:
    session, level = controller.match.sessions[index], controller.level
    if controller.is_side_by_side:
        return panel.format_compact_session(session, width)
    episode, has_overlay = session.displayed_episode, controller.get_overlay() is not None
    top = panel.format_step(level, episode, session.displayed_state, width, has_overlay)
    if (summary := controller.search.summarize_search(session)) is not None:
        top += format_search(summary, width)
    elif not session.is_manual:
        top += panel.format_policy(level.actions, episode.probabilities, width, height >= 30)
    if controller.is_coach_enabled or (controller.shows_hint and controller.analyzer.has_model):
        top += panel.format_coach(controller.analyzer, episode, width, controller.shows_hint)
    bottom = panel.format_statistics(session, _format_optimum(controller), width)
    gap: list[Line] = [""] if height >= 26 else []
    top, bottom = [*gap, *top, *gap], [*gap, *bottom, *gap]
    if controller.preview.is_active:
        bottom = bottom if height >= 32 else []
        preview_height = height - len(top) - len(bottom)
        return [*top, *format_preview(level, controller.preview, width, preview_height), *bottom]
    history = panel.format_history(level, episode, width, height - len(top) - len(bottom))
    return [*top, *history, *bottom]


def format_banner(controller: PlayController, width: int, height: int) -> list[Line]:
    session, level, remarks = controller.session, controller.level, controller.analyzer.remarks
    if lines := debugger.format_banner(controller, width):
        return lines
    if session.has_human_opponent and session.awaited_human is not None:
        side = (level.side_names or ("1", "2"))[session.intermediate_state is not None]
        side_and_colour = ", ".join(filter(None, (side, level.look.get_side_colour(side))))
        return [[(f"Your move ({side_and_colour}).", "agent strong")]]
    if controller.preview.is_active:
        text = "Preview: a key selects its action. Press it again, or Enter, to play it."
        return wrap_line([(text, "dim")], width, height)
    if controller.scores.finished_episode is session.episode and not controller.is_side_by_side:
        return _format_ending(controller, width)
    if (slow_policy := controller.slow_policy) is not None:
        return [[(f"Waiting for {clip_player_name(slow_policy.name, width // 2)}…", "dim")]]
    if controller.debugger.breakpoints and not session.is_manual:
        conditions = ", ".join(map(str, controller.debugger.breakpoints))
        return wrap_line([("Will pause on: ", "dim"), (conditions, "bad")], width, height)
    if controller.is_side_by_side:
        note = ("All policies use the same seed in each episode (common random numbers).", "dim")
        optimum = _format_optimum(controller)
        return [[note], ["Optimal expected return: ", *optimum] if optimum else ""]
    shows_analysis = controller.get_overlay() is not None or controller.is_coach_enabled
    if remarks and (shows_analysis or not session.is_manual or not level.about):
        return wrap_line([(" ".join(remarks), "warning")], width, height)
    # The description may be about the level's own opponent.
    is_shown = controller.config.opponent is None and not controller.task_tracker.shows_description
    about = level.about if is_shown else ""
    return wrap_line([(" ".join([*level.notes, about]), "dim")], width, height)


def _format_ending(controller: PlayController, width: int) -> list[Line]:
    session, scores, pace = controller.session, controller.scores, controller.pace
    line = panel.format_ending(session.level, session.episode)
    if session.has_human_opponent:
        winner = panel.get_winner_labels(session).get(str(session.episode.result))
        text = session.level.look.describe_ending(session.episode)
        text += "" if winner is None or session.is_manual else f" The winner is {winner}."
        return [[(text, "agent strong")], [("Enter starts the next episode.", "dim")]]
    if (pace.is_running and pace.speed > MAX_READABLE_SPEED) or not (review := scores.get_review()):
        return wrap_line(line, width, 2)
    subject = "You" if scores.has_human_player else "It"
    if scores.has_human_player:
        line += panel.format_decision_rating(review)
        note: Span = (f"  {scores.record_note}", "warning")
        if session.is_assisted:
            note = ("  assisted: score not saved", "dim")
            note = note if measure_width([*line, note]) <= width else ("  assisted", "dim")
        line.append(note)
    return [line, *wrap_line(summarize_review(session.level, review, subject), width, 1)]


def _format_optimum(controller: PlayController) -> list[Span]:
    """Return no spans if the level has no exact model."""
    analyzer, analysis = controller.analyzer, controller.analyzer.analysis
    if analyzer.loader is not None:
        return [(f"{COUNTING_STATUS}…", "dim")]
    if not analyzer.has_model:
        return []
    if analysis is None:
        return [(analyzer.solver_status, "dim")]
    if analyzer.optimal_return is None:
        return [panel.format_return(analysis.solution.start_value), (" (no step limit)", "dim")]
    bound: list[Span] = [("≤ ", "dim")] if controller.level.world.hidden_information else []
    horizon = f" ({format_count(controller.level.max_steps, 'step')})"
    return [*bound, panel.format_return(analyzer.optimal_return), (horizon, "dim")]
