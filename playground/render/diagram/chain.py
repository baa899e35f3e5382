"""A graph whose states stand in a row, with their values as bars above them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from playground.mdp.model import Ending
from playground.mdp.policy import Step
from playground.render.canvas import Canvas
from playground.render.choices import Choice, draw_buttons, format_state_value, get_button_action
from playground.render.colours import AGENT, BAD, DEFAULT, GOOD, GREY, STOCHASTIC, Colour
from playground.render.diagram.choice_list import draw_choice_list, get_listed_action
from playground.render.diagram.graph import NamedModel
from playground.render.diagram.scenery import Scenery, get_ground_height, render_scenery
from playground.render.directions import ARROWS_BY_NAME
from playground.render.overlay import Overlay, format_probability, format_to_width
from playground.render.scene import Scene, View
from playground.render.sprites import blit_sprite, render_sprite
from playground.render.text_layout import clip_text, get_visible_range
from playground.text import format_signed

MIN_STATE_WIDTH, MAX_STATE_WIDTH = 2, 18
MAX_PICTURE_HEIGHT, MAX_CHART_HEIGHT = 11, 12  # rows
MIN_LIST_VIEW_HEIGHT = 13  # a lower view has buttons in place of the list of outcomes
MINOR_REWARD_FRACTION = 0.1  # of the largest reward; a smaller one is drawn as a coin


class _Layout(NamedTuple):
    states: range  # the visible ones
    left: int
    state_width: int
    chart_rows: range
    picture_rows: range  # below them are a row of names and a row of actions
    list_top: int

    def get_column(self, state: float) -> float:
        """Return the centre of `state`."""
        return self.left + (state - self.states.start + 0.5) * self.state_width


@dataclass
class ChainScene(Scene):
    named_model: NamedModel
    scenery: Scenery
    state: int
    choices: Sequence[Choice]
    step: Step | None = None
    overlay: Overlay | None = None
    candidate_states: Sequence[int] = ()  # if the state is hidden, those that share its observation
    marks: dict[int, tuple[Colour, str]] = field(default_factory=dict)  # by state
    animation_duration = 0.12

    def draw_canvas(self, view: View) -> Canvas:
        canvas, layout = Canvas(view.columns, view.rows), self._compute_layout(view)
        if self.overlay is not None and self.overlay.values is not None and layout.chart_rows:
            self._draw_chart(canvas, layout, self.overlay)
        if layout.picture_rows:
            draw_picture = self._draw_pixels if view.uses_pixels else self._draw_characters
            draw_picture(canvas, layout, view.phase)
        self._draw_labels(canvas, layout)
        if layout.list_top < view.rows - 1:
            arguments = self.named_model, self.state, self.choices, view.uses_pixels
            draw_choice_list(canvas, layout.list_top, *arguments)
        elif self.choices:
            draw_buttons(canvas, self.choices, view.uses_pixels)
        return canvas

    def get_action_at(self, view: View, column: int, row: int) -> int | None:
        top = self._compute_layout(view).list_top
        if top == view.rows - 1 == row and self.choices:
            return get_button_action(self.choices, view.columns, column)
        return get_listed_action(
            self.named_model, self.state, self.choices, view.rows - top, row - top
        )

    def get_state_at(self, view: View, column: int, row: int) -> int | None:
        layout = self._compute_layout(view)
        state = layout.states.start + (column - layout.left) // layout.state_width
        return state if state in layout.states and row < layout.list_top else None

    def mark_state(self, state: int, colour: Colour, text: str = "") -> None:
        self.marks[state] = colour, text

    def fits_view(self, view: View) -> bool:
        return view.columns >= MIN_STATE_WIDTH * self.named_model.model.state_count

    def get_text_size(self) -> tuple[int, int]:
        width = min(max(6 * self.named_model.model.state_count, 60), 76)
        return width, 16 + min(self.named_model.max_branch_count, 5)

    def _compute_layout(self, view: View) -> _Layout:
        state_count, rows = self.named_model.model.state_count, view.rows
        min_width = 1 if view.is_zoomed_out else MIN_STATE_WIDTH
        width = min(max(view.columns // state_count, min_width), MAX_STATE_WIDTH)
        focus = self.candidate_states[0] if self.candidate_states else self.state
        states = get_visible_range(focus, state_count, max(view.columns // width, 1))
        has_list = rows >= MIN_LIST_VIEW_HEIGHT and not self.candidate_states
        list_top = rows - (min(self.named_model.max_branch_count + 1, rows // 3) if has_list else 1)
        free_height = max(list_top - 2, 0)
        has_chart = self.overlay is not None and self.overlay.values is not None
        height = max(free_height * 2 // 5, min(free_height, 3)) if has_chart else free_height
        height = min(height, MAX_PICTURE_HEIGHT) if view.uses_pixels else min(free_height, 3)
        chart_height = min(free_height - height, MAX_CHART_HEIGHT) * has_chart
        top = (free_height - height - chart_height) // 2 + chart_height
        left = (view.columns - len(states) * width) // 2
        chart_rows, picture_rows = range(top - chart_height, top), range(top, top + height)
        return _Layout(states, left, width, chart_rows, picture_rows, list_top)

    def _list_reward_sprites(self, states: range) -> dict[int, tuple[str, float]]:
        """Return a sprite and a reward for each terminal state, and each state that has a gain."""
        model, reward_sprites = self.named_model.model, {}
        for state in states:
            if ending := model.ending[state]:
                rewards = model.reward[model.next_state == state]
                reward = float(rewards[np.abs(rewards).argmax()]) if len(rewards) else 0.0
                sprites = {Ending.WIN: self.scenery.reward_sprite, Ending.LOSS: "danger"}
                reward_sprites[state] = sprites.get(Ending(ending), "flag"), reward
                continue
            outcomes = slice(*model.outcome_offsets[:: model.action_count][state : state + 2])
            is_continuing = model.active_mask[model.next_state[outcomes]]
            if reward := float(model.reward[outcomes].max(where=is_continuing, initial=0)):
                is_minor = reward < MINOR_REWARD_FRACTION * model.reward.max()
                reward_sprites[state] = "coin" if is_minor else self.scenery.reward_sprite, reward
        return reward_sprites

    def _list_agent_positions(self, phase: float) -> Sequence[float]:
        origin = self.state if self.step is None else self.step.state
        return self.candidate_states or [origin + (self.state - origin) * phase]

    def _draw_pixels(self, canvas: Canvas, layout: _Layout, phase: float) -> None:
        height, width = 2 * len(layout.picture_rows), layout.state_width
        pixels = render_scenery(self.scenery, width, len(layout.states), height).copy()
        above_ground = pixels[: height - get_ground_height(height)]
        size = min(len(above_ground), max(width - 2, 8))

        def draw_sprite(name: str, state: float, size: int, depth: int = 0) -> None:
            sprite = render_sprite(name, size)
            sprite = sprite[: np.flatnonzero((sprite != DEFAULT).any(axis=1))[-1] + 1]
            if name == self.scenery.agent_sprite and self._is_facing_left:
                sprite = sprite[:, ::-1]
            x = round(layout.get_column(state) - layout.left - size / 2)
            x = min(max(x, 0), pixels.shape[1] - size)
            blit_sprite(above_ground, sprite, x, len(above_ground) - len(sprite) + depth)

        for state, (name, _) in self._list_reward_sprites(layout.states).items():
            max_size, shift = (5, -0.4) if name == "coin" else (12, 0)  # beside the agent
            draw_sprite(name, state + shift, min(size, max(width - 2, 5), max_size))
        for position in self._list_agent_positions(phase):
            depth = round(size * self.scenery.submerged_fraction)
            draw_sprite(self.scenery.agent_sprite, position, size, depth)
        canvas.draw_pixels(layout.left, layout.picture_rows.start, pixels)

    @property
    def _is_facing_left(self) -> bool:
        step = None if self.candidate_states else self.step
        return step is not None and step.next_state < step.state

    def _draw_characters(self, canvas: Canvas, layout: _Layout, phase: float) -> None:
        row, glyph = layout.picture_rows[-1], self.scenery.ground_glyph
        ground = (glyph * (layout.state_width - 1) + " ") * len(layout.states)
        canvas.draw_text(layout.left, row, ground, GREY)
        for state, (name, _) in self._list_reward_sprites(layout.states).items():
            text, colour = ("X", BAD) if name == "danger" else ("$", GOOD)
            canvas.draw_centred_text(layout.get_column(state) - 0.5, row - 1, text, colour)
        for position in self._list_agent_positions(phase):
            canvas.draw_centred_text(layout.get_column(position) - 0.5, row - 1, "@", AGENT)

    def _draw_labels(self, canvas: Canvas, layout: _Layout) -> None:
        """Names are thinned out until they fit. A reward replaces its terminal state's name."""
        row, width = layout.picture_rows.stop, layout.state_width
        reward_sprites, model = self._list_reward_sprites(layout.states), self.named_model.model
        names = {state: self.named_model.get_state_name(state) for state in layout.states}
        for state, (_, reward) in reward_sprites.items():
            label = f"{names[state]} {format_signed(reward)}"
            if reward and (len(label) < width or model.ending[state]):
                names[state] = label if len(label) < width else format_signed(reward)
        stride = 1 if width > 4 else -(-(min(max(map(len, names.values())), 6) + 1) // width)
        for state in layout.states:
            column = layout.get_column(state) - 0.25
            is_hidden = state in self.candidate_states
            if state % stride == 0 or is_hidden:
                colour = AGENT if is_hidden or state == self.state else GREY
                text = "?" if is_hidden else clip_text(names[state], stride * width - 1)
                canvas.draw_centred_text(column, row, text, colour)
            colour, text = self.marks.get(state, (GOOD, self._format_actions(state, width)))
            canvas.draw_centred_text(column, row + 1, text or "▲" * (state in self.marks), colour)

    def _format_actions(self, state: int, width: int) -> str:
        """Return the overlay's actions for `state`, with their numbers if those fit."""
        overlay, model = self.overlay, self.named_model.model
        if overlay is None or not overlay.is_visible(state) or model.ending[state]:
            return ""
        labels = [ARROWS_BY_NAME.get(name, name[:1]) for name in self.named_model.action_names]
        chosen_mask, texts = overlay.best_action_mask, []
        if (probabilities := overlay.probabilities) is not None:
            texts = [format_probability(value) for value in probabilities[state].tolist()]
            chosen_mask = probabilities == probabilities.max(axis=1, keepdims=True)
        elif overlay.shows_action_values and overlay.q is not None:
            texts = [format_to_width(value, 4) for value in overlay.q[state].tolist()]
        pairs = zip(labels, texts, model.legal[state], strict=False)
        text = " ".join(label + text for label, text, is_legal in pairs if text and is_legal)
        if not 0 < len(text) < width and chosen_mask is not None:
            text = "".join(labels[action] for action in np.flatnonzero(chosen_mask[state]))
            text = text.replace("←→", "↔")
        return ("!" * overlay.is_flagged(state) + text)[:width]

    def _draw_chart(self, canvas: Canvas, layout: _Layout, overlay: Overlay) -> None:
        """Bars rise or fall from 0. A dot marks a state's reference value."""
        assert overlay.values is not None
        width, rows, references = layout.state_width, layout.chart_rows, overlay.reference_values
        is_active = self.named_model.model.active_mask
        states = [
            state for state in layout.states if is_active[state] and overlay.is_visible(state)
        ]
        if width >= 5 or len(rows) < 3:
            for state in states:
                text = format_state_value(overlay, state, width - 1)
                canvas.draw_centred_text(layout.get_column(state) - 0.25, rows[-1], text)
            rows = rows[:-1]
        values = np.r_[overlay.values[states], [] if references is None else references[states]]
        finite_values = values[np.isfinite(values)]
        low, high = finite_values.min(initial=0), finite_values.max(initial=0)
        if not rows or low == high:
            return

        def to_pixel_row(value: float) -> int:
            fraction = (high - np.clip(np.nan_to_num(value), low, high)) / (high - low)
            return round(fraction * (2 * len(rows) - 1))

        margin = width // 4
        bar_width = max(width - margin - max(margin, 1), 1)
        for state in states:  # in characters, so that the bars need no colour
            left, value = round(layout.get_column(state) - width / 2), float(overlay.values[state])
            top, bottom = sorted((to_pixel_row(value), to_pixel_row(0)))
            colour = GREY if not value else GOOD if (value > 0) != overlay.is_cost else BAD
            for index in range(top // 2, bottom // 2 + 1):
                glyph = "▄" if top > 2 * index else "▀" if bottom == 2 * index else "█"
                canvas.draw_text(left + margin, rows[index], glyph * bar_width, colour)
        for state, reference in zip(states, values[len(states) :], strict=False):
            row = rows[to_pixel_row(reference) // 2]
            canvas.draw_centred_text(layout.get_column(state) - 0.5, row, "●", STOCHASTIC)
        if width < 5:  # the bars have no labels
            canvas.draw_text(0, rows[0], format_to_width(float(high), 5), GREY)
            text = format_to_width(float(low), 5)
            canvas.draw_text(canvas.columns - len(text), rows[-1], text, GREY)
