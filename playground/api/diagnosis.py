"""`pg.diagnose`."""

from collections.abc import Sequence

from playground.agents.policies.loader import load_policy
from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
from playground.agents.policies.options import OpponentSpec, PolicyOptions, PolicySpec
from playground.agents.policies.unused_options import reject_unused_options
from playground.display.progress import show_progress
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.debugging.diagnosis import Diagnosis, diagnose_policy
from playground.formats.level_loader import LevelLike, load
from playground.formats.tables.table import TableKind
from playground.usercode.loading import preserve_global_rngs


def diagnose(
    level: LevelLike,
    /,
    policy: PolicySpec,
    exact: bool = False,
    *,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    opponent: OpponentSpec | None = None,
    start_state: int | None = None,
    **keys: object,
) -> Diagnosis:
    """Find the states where a policy loses most, and a likely cause. Print the result.

    The arguments are those of `evaluate`. Code is observed in episodes with seed 0, unless `exact`
    declares that its result depends only on the state.
    """
    reject_human_opponent(opponent)
    options = PolicyOptions(exact=exact, table=table, action_order=action_order)
    reject_unused_options(options, [policy, opponent])
    with preserve_global_rngs(), show_progress("Diagnosing"):
        level = apply_opponent(load(level, **keys), opponent, **options)
        level = level.with_start_state(start_state)
        analysis = PolicyAnalysis.from_policy(level, load_policy(policy, level, **options))
        return diagnose_policy(analysis, action_order)
