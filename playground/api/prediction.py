"""pg.predict."""

import os
from collections.abc import Mapping, Sequence

from playground.agents.learning.persistence import read_saved_learner
from playground.agents.learning.run import Run
from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
from playground.agents.policies.options import OpponentSpec, PolicyOptions, PolicySpec
from playground.agents.policies.unused_options import reject_unused_options
from playground.display.progress import show_progress
from playground.experiments.prediction import Prediction, read_prediction_settings
from playground.formats.files import parse_path
from playground.formats.level_loader import LevelLike, load
from playground.formats.tables.table import TableKind
from playground.mdp.solution import ProgressCallback
from playground.usercode.loading import preserve_global_rngs


def predict(
    level: LevelLike,
    /,
    policy: PolicySpec | None = None,
    method: str | None = None,
    *,
    episodes: int | None = None,
    alpha: float | tuple[float, float] | str | None = None,
    initial_value: float | None = None,
    runs: int | None = None,
    trace_decay: float | None = None,
    params: Mapping[str, object] | None = None,
    seed: int | None = None,
    resume: str | os.PathLike[str] | Prediction | None = None,
    log: bool = False,
    exact: bool = False,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    opponent: OpponentSpec | None = None,
    progress: ProgressCallback | None = None,
    **keys: object,
) -> Prediction:
    """Estimate a policy's state values from its episodes: `.values`, `.true_values`, `.rms_error`.

    `policy` is anything that `evaluate` takes, and by default random. `method` is td (the
    default), monte-carlo, n-step-td or td-lambda. `trace_decay` is lambda. `params` holds
    {"n": 4}, {"every_visit": True} or {"traces": "replacing"}. The results are means over `runs`
    independent runs. Ctrl+C returns the results so far, with `.interrupted` set.
    """
    source = resume.run if isinstance(resume, Prediction) else resume
    if isinstance(resume, Prediction):
        method = method or resume.method
    elif resume is not None:
        method = method or read_saved_learner(parse_path(resume))
    values = {"episodes": episodes, "alpha": alpha, "trace_decay": trace_decay, "seed": seed}
    parameters = {"policy": policy, "initial_value": initial_value, "runs": runs}
    options = PolicyOptions(exact=exact, table=table, action_order=action_order)
    reject_unused_options(options, [policy, opponent])
    settings = read_prediction_settings(method, values | {"params": params}, parameters, options)
    reject_human_opponent(opponent)
    with preserve_global_rngs(), show_progress("Predicting", progress) as progress:
        run = Run(
            apply_opponent(load(level, **keys), opponent, **options), settings, source, log=log
        )
        run.run_until_interrupted(progress)
    return Prediction.from_run(run)
