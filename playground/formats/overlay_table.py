"""An overlay as CSV, with one row for each state that it shows."""

from collections.abc import Sequence

import numpy as np

from playground.formats.files import format_csv
from playground.games.level import Level
from playground.render.overlay import Overlay
from playground.text import escape_spreadsheet_text


def format_overlay_csv(level: Level, overlay: Overlay) -> str:
    """`overlay` is indexed by the model's states. An illegal action's cell is empty."""
    model, names = level.model, level.actions
    states = np.flatnonzero(overlay.restrict_to_visible(model.active_mask))
    descriptions = map(escape_spreadsheet_text, level.look.describe_states(states.tolist()))
    columns: dict[str, Sequence[object]] = {
        "state": states.tolist(),
        "description": [*descriptions],
    }
    if overlay.values is not None:
        columns["value"] = overlay.values[states].tolist()
    if overlay.best_action_mask is not None:
        rows, indices = np.unique(overlay.best_action_mask[states], axis=0, return_inverse=True)
        texts = ("; ".join(names[action] for action in np.flatnonzero(row)) for row in rows)
        columns["actions"] = np.take([*map(escape_spreadsheet_text, texts)], indices).tolist()
    for prefix, table in (("q", overlay.q), ("probability", overlay.probabilities)):
        if table is not None:
            cells = np.where(model.legal[states], table[states].astype(object), "")
            columns |= {f"{prefix}_{name}": cells[:, a].tolist() for a, name in enumerate(names)}
    return format_csv([map(escape_spreadsheet_text, columns), *zip(*columns.values(), strict=True)])
