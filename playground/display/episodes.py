"""`pg.watch` and `pg.play` in a notebook, which has no terminal for the screens."""

import re
from collections.abc import Sequence
from contextlib import suppress

lazy from IPython.core.error import StdinNotImplementedError
lazy from IPython.display import clear_output, display

from playground.display.card import Card, Picture, Table, format_html, format_text
from playground.display.cards import create_gif_source, describe_episode
from playground.display.figures import encode_png
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.export.figure import create_scene_figure
from playground.text import format_number, format_signed, quote_value

ARROWS_BY_LETTER = frozendict(w="up", a="left", s="down", d="right")


def show_episodes(runs: Sequence[tuple[str, Level, Episode]]) -> None:
    """Show the GIFs of (policy name, level, episode) side by side, in the order of the table."""
    _, level, episode = runs[0]
    rows = [["Policy", *describe_episode(episode)]]
    rows += [[name, *map(str, describe_episode(episode).values())] for name, _, episode in runs]
    pictures = [create_gif_source(level, episode) for _, level, episode in runs]
    _display_card(Card(f"{level.name}, seed {episode.seed}", [Table(rows)], pictures))


def play_episode(level: Level, episode: Episode) -> None:
    """Apply the actions typed at the kernel's prompt, until the end, "q" or an interrupt."""
    problem = ""
    with suppress(KeyboardInterrupt, EOFError):
        while not episode.is_over:
            clear_output(wait=True)
            _display_card(_build_turn_card(level, episode, problem))
            try:
                words, problem = split_actions(level, input("Action: ")), ""
            except StdinNotImplementedError:
                raise InputError(
                    "pg.play needs a notebook that accepts input. To script an episode, call"
                    " pg.rollout(level, policy); to play it, run `playground play` in a terminal."
                ) from None
            if words == ["q"] and "q" not in level.actions:
                break
            try:
                for word in words:
                    if not episode.is_over:
                        episode.step_action(parse_action(level, episode, word))
            except _ActionError as error:
                problem = str(error)
    clear_output()


class _ActionError(InputError):
    """The player is prompted again."""


def split_actions(level: Level, text: str) -> list[str]:
    """Split at commas and spaces, or a word such as "ddss" into letters, unless it is a name."""
    if (text := text.strip()).casefold() in map(str.casefold, level.actions):
        return [text]
    return list(text) if re.fullmatch("[wasd]+", text) else text.replace(",", " ").split()


def parse_action(level: Level, episode: Episode, word: str) -> int:
    """`word` is an action's name, its index, or one of w, a, s and d."""
    controls = level.look.controls
    actions = {key: controls[arrow] for key, arrow in ARROWS_BY_LETTER.items() if arrow in controls}
    actions |= {name.casefold(): index for index, name in enumerate(level.actions)}
    actions |= {str(index): index for index in range(len(level.actions))}
    if (action := actions.get(word.casefold())) is None:
        raise _ActionError(f"{quote_value(word)} is not an action.")
    if not level.world.get_action_mask(episode.state)[action]:
        raise _ActionError(f"{quote_value(word)} is not legal in this state.")
    return action


def _build_turn_card(level: Level, episode: Episode, problem: str) -> Card:
    def draw_board() -> Picture:
        data, metadata = encode_png(create_scene_figure(look.build_episode_scene(episode)))
        return Picture(data, "png", look.describe_observation(episode.state), metadata["width"])

    look, mask = level.look, level.world.get_action_mask(episode.state)
    event = level.about
    if episode.history:
        step = episode.history[-1]
        event = f"Last step: {look.narrate(step)}. Reward {format_signed(step.reward)}."
    names = [f"{index} {name}" for index, name in enumerate(level.actions) if mask[index]]
    letters = [letter for letter, arrow in ARROWS_BY_LETTER.items() if arrow in look.controls]
    hint = f"Actions: {', '.join(names)}. Type one or more numbers or names"
    hint += f", or {' '.join(letters)} for the arrow keys" * bool(letters) + "; q quits."
    title = f"{level.name}: step {episode.step_count}"
    title += f", return {format_number(episode.discounted_return)}"
    return Card(title, [event, hint, problem], [draw_board])


def _display_card(card: Card) -> None:
    display({"text/plain": format_text(card), "text/html": format_html(card)}, raw=True)
