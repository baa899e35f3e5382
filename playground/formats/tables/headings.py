"""What a column heading labels: an action, a state, a map coordinate or a value."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache


class Role(Enum):
    STATE = auto()
    ROW = auto()
    COLUMN = auto()
    ACTION = auto()
    Q_VALUE = auto()
    PROBABILITY = auto()
    INDEX = auto()  # an unnamed index, which may be the state or may only count the lines


_ROLE_PATTERNS = {
    Role.STATE: r"s|(state|obs|observation|board)s?( (id|index|idx|number|no|key))?",
    Role.ROW: r"r|i|((state|grid|cell|pos|agent) )?(row|y)( (index|idx|number))?",
    Role.COLUMN: r"c|j|((state|grid|cell|pos|agent) )?(col|column|x)( (index|idx|number))?",
    Role.ACTION: r"a|variable|((best|greedy|optimal) )?(action|move|policy)s?( (name|id|index))?",
    Role.Q_VALUE: r"q( s a)?|(q |action )?values?|qvalues?",
    Role.PROBABILITY: r"p|pi|probs?|probability|probabilities",
    Role.INDEX: r"|index|(level|unnamed) \d+",
}
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[←↓→↑]")
_ACTION_AFFIXES = {"a", "action", "q", "p", "pi", "prob", "probability"}
_MAX_TOKEN_COUNT = 8
_ACTION_SYNONYMS = {
    "left": ("←", "⬅", "<", "west"),
    "down": ("↓", "⬇", "v", "south"),
    "right": ("→", "➡", ">", "east"),
    "up": ("↑", "⬆", "^", "north"),
    "centre": ("center",),
}

type Affix = tuple[tuple[str, ...], tuple[str, ...]]  # the tokens before and after a label


def normalize_name(name: str) -> str:
    """Fold the case, and unify spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


def build_action_lookup(actions: Sequence[str]) -> dict[str, int]:
    """Map each unambiguous normalized name, synonym or initial to its action index."""
    names = [normalize_name(action) for action in actions]
    indices = {
        synonym: i for i, name in enumerate(names) for synonym in _ACTION_SYNONYMS.get(name, ())
    }
    initials = [name[:1] for name in names]
    if len(set(initials)) == len(initials):
        indices |= {initial: i for i, initial in enumerate(initials) if initial.isalpha()}
    return indices | {name: i for i, name in enumerate(names)}


def split_tokens(heading: str) -> tuple[str, ...]:
    """Split at punctuation, digits and camelCase: "Q(moveUp)" gives q, move, up."""
    return tuple(_TOKEN.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:200]).casefold()))


@lru_cache(1024)
def get_role(heading: str) -> Role | None:
    text = " ".join(split_tokens(heading))
    roles = (role for role, pattern in _ROLE_PATTERNS.items() if re.fullmatch(pattern, text))
    return next(roles, None) if text or not heading.strip() else None


def find_named_columns(header: Sequence[str], actions: Sequence[str]) -> dict[int, int]:
    """Map column index to action index, for the headings that name an action.

    The headings share one affix, as in move_up and move_left. The affix that covers the most
    actions is used, so a stray `visits_up` or a state column `s` is not taken for an action.
    """
    by_name = build_action_lookup(actions)
    by_tokens = {split_tokens(name): action for name, action in by_name.items()}
    groups: dict[Affix, dict[int, int]] = {((), ()): {}}
    for column, heading in enumerate(header):
        if (action := by_name.get(normalize_name(heading))) is not None:
            groups[(), ()][column] = action
            continue
        tokens = split_tokens(heading)[:_MAX_TOKEN_COUNT]
        masked = tuple("0" if token.isdecimal() else token for token in tokens)  # 0_left, 1_down
        for start in range(len(tokens)):
            for end in range(start + 1, len(tokens) + 1):
                name = tokens[start:end]
                # A number within a heading is not a name: the actions may be named -1 and 1.
                if name in by_tokens and not "".join(name).isdecimal():
                    group = groups.setdefault((masked[:start], masked[end:]), {})
                    group[column] = by_tokens[name]
    columns = _select_group(groups)
    # A repeated initial, as in r,c,l,d,r,u, is an index column first and an action second.
    last_columns = {action: column for column, action in columns.items()}
    return {
        column: action
        for column, action in columns.items()
        if column == last_columns[action] or len(header[column]) > 1
    }


def find_numbered_columns(header: Sequence[str], any_affix: bool = False) -> dict[int, int]:
    """Map column index to number, for headings such as 0, a1 or Q(s, 2) that share one affix."""
    groups: dict[Affix, dict[int, int]] = {((), ()): {}}
    for column, heading in enumerate(header):
        if plain := re.fullmatch(r"\s*(-?\d{1,18})(\.0*)?\s*", heading):
            groups[(), ()][column] = int(plain[1])
            continue
        tokens = split_tokens(heading)
        indices = [index for index, token in enumerate(tokens) if token.isdecimal()]
        if len(indices) == 1 and (any_affix or _ACTION_AFFIXES.intersection(tokens)):
            [index] = indices
            affix = tokens[:index], tokens[index + 1 :]
            groups.setdefault(affix, {})[column] = int(tokens[index])
    return _select_group(groups)


def _select_group(groups: dict[Affix, dict[int, int]]) -> dict[int, int]:
    """Return the group with the most labels. In a tie, prefer no affix, then one such as q."""

    def rank_affix(affix: Affix) -> tuple[int, bool, bool]:
        tokens = {*affix[0], *affix[1]}
        return len(set(groups[affix].values())), not tokens, bool(tokens & _ACTION_AFFIXES)

    return groups[max(groups, key=rank_affix)]
