"""Saves and loads an episode as JSON that includes its level, and exports it as CSV."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
lazy from IPython.lib.pretty import RepresentationPrinter

from playground import limits
from playground.displayable import print_card
from playground.errors import InputError, prefix_errors, require_known_format
from playground.formats.files import format_csv, read_text, write_bytes, write_text
from playground.formats.level_file import parse_toml
from playground.formats.level_writer import to_toml
from playground.formats.suffixes import select_format
from playground.games.keys import Count
from playground.games.level import Level
from playground.games.registry import build_level
from playground.mdp.episode import Episode
from playground.mdp.model import Model
from playground.mdp.policy import Policy, RandomPolicy, Step, build_one_hot
from playground.mdp.replay import Replay
from playground.mdp.world import World
from playground.text import escape_spreadsheet_text
lazy from playground.games.imported import level as imported

KIND, FORMAT_VERSION = "rl-playground episode", 1
RECORDING_SUFFIX = ".json"


class Recording(NamedTuple):
    level: Level
    episode: Replay
    player: str

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return self.episode._repr_mimebundle_()

    def _repr_pretty_(self, printer: RepresentationPrinter, is_cycle: bool) -> None:
        print_card(self.episode, printer, is_cycle)


class _Header(msgspec.Struct):
    kind: str = ""
    format: int = 0


class _StepRecord(msgspec.Struct, array_like=True):
    action: Count
    reward: float
    next_state: int | None  # None if states are not integers; the seed then reproduces them
    event: int


class _EpisodeRecord(msgspec.Struct, kw_only=True, omit_defaults=True):
    kind: str
    format: int
    id: str
    level: str  # as TOML
    player: str
    opponent: str | None = None  # the name of a policy that replaced the built-in opponent
    seed: Count
    number: Count
    start: int | None
    steps: list[_StepRecord]
    is_start_fixed: bool = False  # `start` was given, and not sampled
    replies: list[Count] | None = None  # the opponent's actions, where the states do not give them


def save_episode(
    path: Path, level: Level, episode: Episode, player: str = "you", overwrite: bool = False
) -> None:
    """Write the format of `EPISODE_FORMATS` that `path` ends in or, with no suffix, a recording."""
    select_format(path, EPISODE_FORMATS).write(path, level, episode, player, overwrite)


def _write_history(
    path: Path, level: Level, episode: Episode, player: str, overwrite: bool
) -> None:
    write_text(path, format_history_csv(level, episode), overwrite)


def _write_recording(
    path: Path, level: Level, episode: Episode, player: str, overwrite: bool
) -> None:
    if level.document.get("instance"):
        raise InputError(
            f"Cannot write {path}: a recording cannot hold an environment object. Save the episode"
            " as .csv, or register the environment and give gym:ID as the level."
        )
    replies = level.list_replies(episode)
    has_indices = replies is None and (level.opponent is not None or level.world.model is not None)
    record = _EpisodeRecord(
        kind=KIND,
        format=FORMAT_VERSION,
        id=level.id,
        level=to_toml(level.document),
        player=player,
        opponent=None if level.opponent is None else level.opponent.name,
        seed=episode.seed,
        number=episode.number,
        start=int(episode.start) if has_indices else None,
        is_start_fixed=episode.world.start_state is not None,
        replies=replies,
        steps=[
            _StepRecord(action, float(reward), int(next_state) if has_indices else None, event)
            for _, action, reward, next_state, _, event, _ in episode.history
        ],
    )
    data = msgspec.json.encode(record) + b"\n"
    with prefix_errors(path):  # a larger file could not be loaded
        limits.require_within(len(data), limits.RECORDING_FILE_BYTES, "bytes", "Save it as .csv.")
    write_bytes(path, data, overwrite)


class EpisodeFormat(NamedTuple):
    description: str
    write: Callable[[Path, Level, Episode, str, bool], None]  # takes `save_episode`'s arguments


EPISODE_FORMATS = frozendict(
    {
        RECORDING_SUFFIX: EpisodeFormat("a recording", _write_recording),
        ".csv": EpisodeFormat("the history", _write_history),
    }
)


def format_history_csv(level: Level, episode: Episode) -> str:
    rows: list[list[object]] = [
        ["t", "state", "action", "action_name", "reward", "next_state", "terminated", "truncated"]
    ]
    for t, step in enumerate(episode.history, 1):
        state, next_state = _format_state(level, step.state), _format_state(level, step.next_state)
        name = escape_spreadsheet_text(level.actions[step.action])
        flags = int(bool(step.ending)), int(episode.truncated and t == len(episode.history))
        action = step.action + level.world.first_action_number
        rows.append([t, state, action, name, step.reward, next_state, *flags])
    return format_csv(rows)


def _format_state(level: Level, state: object) -> object:
    """Return the observation. Planes would fill a spreadsheet's cell, so they are described."""
    observation = level.world.get_observation(state)
    if getattr(observation, "ndim", 0) == 3 and level.world.observation_space is None:
        return escape_spreadsheet_text(level.look.describe(state))
    return observation.tolist() if hasattr(observation, "tolist") else observation


def read_recording(path: Path) -> Recording:
    return read_recorded_level(path)[1]()


def read_recorded_level(path: Path) -> tuple[Level, Callable[[], Recording]]:
    """Return the level, and a function that reads the episode, which needs the level's model."""
    text = read_text(path, limits.RECORDING_FILE_BYTES)
    with prefix_errors(path):
        record = _decode_file(text)
    document = parse_toml(record.level, f"{path}, in its level")
    with prefix_errors(f"{path}, in its level"):
        level = build_level(document, record.id)
        if level.game == "gym" and record.start is not None and not record.is_start_fixed:
            model = level.world.model
            if model is None or not model.start[record.start : record.start + 1].any():
                # It was sampled from a P or an initial_state_distrib that the environment ignores.
                level = imported.build(level.document, record.id, verify=False)
        if record.opponent is not None:  # a random opponent's model allows every reply
            level = level.with_opponent(RandomPolicy)
    return level, partial(_build_recording, path, record, level)


def _build_recording(path: Path, record: _EpisodeRecord, level: Level) -> Recording:
    with prefix_errors(f"{path}, in its level"):
        level = level.with_start_state(record.start if record.is_start_fixed else None)
        scripted_level = level
        if (replies := record.replies) is not None:
            scripted_level = level.with_opponent(lambda world: _ScriptedOpponent(world, replies))
    with prefix_errors(path):
        episode = scripted_level.create_episode(record.seed, record.number)
        if len(record.steps) > level.max_steps:
            raise _build_step_error(level.max_steps + 1)
        if record.start is not None and (model := level.world.model) is not None:
            start, steps = record.start, _validate_steps(model, record.start, record.steps)
        else:
            start, steps = episode.start, _replay_actions(level, episode, record.steps)
    if record.opponent is not None:
        level = level.with_opponent(lambda world: _RecordedOpponent(world, str(record.opponent)))
        steps = [step._replace(probability=None) for step in steps]
    replay = Replay(episode, start, steps).seek_step(len(steps)).bind_level(level)
    return Recording(level, replay, record.player)


class _RecordedOpponent(RandomPolicy):
    """An opponent of which only the name is known, so the level has no model."""

    def __init__(self, world: World, name: str) -> None:
        super().__init__(world)
        self.name = name

    def build_table(self) -> None:
        return None


class _ScriptedOpponent(Policy):
    """Plays the recorded replies in order."""

    def __init__(self, world: World, replies: list[int]) -> None:
        self._world, self._replies = world, iter(replies)

    def get_probabilities(self, state: object) -> list[float]:
        action_mask = self._world.get_action_mask(state)
        reply = next(self._replies, len(action_mask))
        if reply >= len(action_mask) or not action_mask[reply]:
            raise InputError("the recording is damaged: a reply is missing or is not legal.")
        return build_one_hot(reply, len(action_mask))


def _decode_file(text: str) -> _EpisodeRecord:
    fix_hint = "Save one with Ctrl+S while you play or watch."
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.kind == KIND:
            require_known_format(header.format, FORMAT_VERSION)
            return msgspec.json.decode(text, type=_EpisodeRecord)
    except (msgspec.DecodeError, RecursionError) as error:
        if KIND in text:
            raise InputError(f"the recording is damaged ({error}). {fix_hint}") from None
    raise InputError(f"this is not a recorded episode. {fix_hint}")


def _validate_steps(model: Model, state: int, recorded: list[_StepRecord]) -> list[Step]:
    """Return the steps, checking that each is an outcome of the model."""
    if not (0 <= state < model.state_count and model.start[state]):
        raise _build_step_error(0)
    steps = []
    for t, step in enumerate(recorded, 1):
        is_valid = model.active_mask[state] and step.action < model.action_count
        outcomes = model.list_outcomes(state, step.action) if is_valid else []
        matches = (
            outcome
            for outcome in outcomes
            if (outcome.next_state, outcome.event) == (step.next_state, step.event)
            and (outcome.reward == step.reward or model.reward_sd is not None)
        )
        if (match := next(matches, None)) is None or not model.legal[state, step.action]:
            raise _build_step_error(t)
        steps.append(Step.from_outcome(state, step.action, match._replace(reward=step.reward)))
        state = match.next_state
    return steps


def _replay_actions(level: Level, episode: Episode, recorded: list[_StepRecord]) -> list[Step]:
    for t, step in enumerate(recorded, 1):
        action_mask = level.world.get_action_mask(episode.state)
        if episode.is_over or step.action >= len(action_mask) or not action_mask[step.action]:
            raise _build_step_error(t)
        if not math.isclose(episode.step_action(step.action).reward, step.reward, rel_tol=1e-6):
            raise _build_step_error(t)
    return list(episode.history)


def _build_step_error(step: int) -> InputError:
    location = f"step {step:,}" if step else "the start"
    return InputError(f"the recording is damaged: {location} cannot happen in its level.")
