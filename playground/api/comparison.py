"""pg.compare."""

import os
from collections.abc import Sequence

from playground.agents.policies.loader import load_policy
from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
from playground.agents.policies.options import OpponentSpec, PolicySpec
from playground.agents.policies.unused_options import reject_unused_options
from playground.display.progress import show_progress
from playground.experiments.comparison.result import DEFAULT_TOLERANCE, Comparison, compare_values
from playground.formats.level_loader import LevelLike, load
from playground.formats.tables.table import TableKind, TableLike
from playground.usercode.loading import preserve_global_rngs


def compare(
    level: LevelLike,
    /,
    values: TableLike | str | os.PathLike[str],
    policy: PolicySpec | None = None,
    *,
    tolerance: float | str = DEFAULT_TOLERANCE,
    exact: bool = False,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    opponent: OpponentSpec | None = None,
    **keys: object,
) -> Comparison:
    """Compare V or Q with the exact one: `.matches`, `.max_error`, `.likely_cause`.

    `values` is an array, a grid like the map, a dict, a DataFrame or a file. The reference is the
    optimum, or the value of `policy`, which is anything that `evaluate` takes.
    """
    reject_human_opponent(opponent)
    # `action_order` also applies to `values`.
    reject_unused_options({"exact": exact, "table": table}, [policy, opponent])
    with preserve_global_rngs(), show_progress("Comparing"):
        level = apply_opponent(load(level, **keys), opponent, exact=exact, table=table)
        loaded = None
        if policy is not None:
            loaded = load_policy(policy, level, exact=exact, table=table, action_order=action_order)
        return compare_values(level, values, loaded, tolerance, action_order)
