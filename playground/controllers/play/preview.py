"""The preview of a move: the outcomes of each action, before one is played."""

from collections import defaultdict

from playground.agents.session import Session
from playground.mdp.model import Ending, Outcome
from playground.mdp.policy import Step
from playground.render import colours
from playground.text import format_percent, format_signed
lazy from playground.mdp.preview import list_distinct_outcomes
lazy from playground.render.badges import Badge, BoardCell

MAX_BADGE_OUTCOME_COUNT = 100  # the most probable ones; each needs a scene to find its cell


class ActionPreview:
    """While it is enabled, a key first selects its action, and plays it when pressed again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.is_enabled = False
        self._selection: tuple[object, int] | None = None  # a state, and an action in it

    @property
    def is_active(self) -> bool:
        session = self._session
        is_awaited = session.awaited_human is session.human
        return self.is_enabled and is_awaited and session.level.world.model is not None

    @property
    def is_assistance(self) -> bool:
        """Whether it shows what the rules hide: the true state or, in a bandit, the means."""
        if not self.is_enabled:
            return False
        world = self._session.level.world
        is_bandit = world.model is not None and world.model.active_mask.sum() == 1
        return bool(world.hidden_information or is_bandit)

    @property
    def selected_action(self) -> int | None:
        if self._selection is None or not self.is_active:
            return None
        state, action = self._selection
        return action if state == self._session.episode.state else None

    def select_action(self, action: int) -> None:
        """An illegal `action` clears the selection."""
        state, world = self._session.episode.state, self._session.level.world
        is_legal = self.is_active and world.get_action_mask(state)[action]
        self._selection = (state, action) if is_legal else None

    def list_outcomes(self) -> dict[int, list[Outcome[int]]]:
        """Return the outcomes of each legal action in the current state."""
        model, state = self._session.level.model, self._session.episode.state
        actions = model.legal[state].nonzero()[0].tolist()
        return {action: list_distinct_outcomes(model, state, action) for action in actions}

    def build_badges(self) -> dict[BoardCell, Badge]:
        """Label each cell that the selected action can lead to with its probability and reward."""
        if (action := self.selected_action) is None:
            return {}
        level, state = self._session.level, self._session.episode.state
        outcomes_by_cell = defaultdict(list)
        for outcome in list_distinct_outcomes(level.model, state, action)[:MAX_BADGE_OUTCOME_COUNT]:
            scene = level.look.scene(outcome.next_state, Step.from_outcome(state, action, outcome))
            if (cells := scene.get_step_cells()) is not None:
                outcomes_by_cell[cells.outcome].append(outcome)
        return {cell: _build_badge(outcomes) for cell, outcomes in outcomes_by_cell.items()}


def _build_badge(outcomes: list[Outcome[int]]) -> Badge:
    """Outcomes that share a cell, such as an enemy's moves, show their mean reward."""
    probability = sum(outcome.probability or 0 for outcome in outcomes)
    reward = sum((outcome.probability or 0) * outcome.reward for outcome in outcomes) / probability
    endings = {outcome.ending for outcome in outcomes}
    colour, glyph = colours.AGENT, "•"
    if Ending.LOSS in endings:
        colour, glyph = colours.BAD, "✗"
    elif Ending.WIN in endings:
        colour, glyph = colours.GOOD, "✓"
    percent = format_percent(round(probability, 2) if 0.01 < probability < 0.99 else probability)
    reward_lines = (format_signed(float(f"{reward:.3g}")),) if reward else ()
    return Badge(colour, (percent, *reward_lines), glyph)
