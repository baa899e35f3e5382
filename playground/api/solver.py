"""`pg.solve`."""

from playground.display.progress import show_progress
from playground.errors import prefix_errors
from playground.formats.level_loader import LevelLike, load
from playground.games.level import Level
from playground.mdp.horizon.solver import solve_horizon
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver.optimal import solve_model


def solve(
    level: LevelLike,
    horizon: int | None = None,
    *,
    progress: ProgressCallback | None = None,
    **keys: object,
) -> Solution:
    """V*, Q* and an optimal policy. Any level key may be changed: solve("lake", slip=0.1).

    With a `horizon`, they are those for that many steps left, and `.schedule[steps left - 1]`
    is the policy for each number of steps.
    """
    level = load(level, **keys)
    with show_progress("Solving", progress) as progress:
        return solve_level(level, horizon, progress, refine=False).bind_level(level)


def solve_level(
    level: Level, horizon: int | None, progress: ProgressCallback | None, *, refine: bool
) -> Solution:
    """Solve a loaded level. `refine` is that of `solve_model`."""
    model = level.model
    with prefix_errors(level.id):
        if horizon is None:
            return solve_model(model, level.gamma, progress, refine=refine)
        return solve_horizon(model, horizon, level.gamma, progress)
