"""The board of a learner whose aim is no policy: a prediction's estimates, or a bandit's arms."""

from dataclasses import replace

import numpy as np

from playground.agents.learning.bandit.trainer import BanditTrainer
from playground.agents.learning.prediction.trainer import PredictionTrainer
from playground.agents.learning.run import Run
from playground.controllers.estimates import LARGE_ERROR_FRACTION
from playground.controllers.overlays import OverlayKind, OverlaySources, build_overlay
from playground.games.bandit.look import MAX_SHOWN_STEP_COUNT, BanditLook
from playground.mdp.policy import get_greedy_mask
from playground.render.overlay import Overlay
from playground.render.scene import Scene


def build_measured_overlay(kind: OverlayKind | None, run: Run) -> Overlay | None:
    if isinstance(run.trainer, BanditTrainer):
        return None if kind is None else _build_arm_overlay(run.trainer)
    assert isinstance(run.trainer, PredictionTrainer)
    return _build_prediction_overlay(kind, run.trainer, run.is_done)


def build_bandit_scene(run: Run, overlay: Overlay | None) -> Scene | None:
    """Return the rewards of the current episode by arm, or None for any other learner."""
    trainer, look = run.trainer, run.level.look
    if not (isinstance(trainer, BanditTrainer) and isinstance(look, BanditLook) and run.steps):
        return None
    steps = trainer.list_episode_steps(MAX_SHOWN_STEP_COUNT)
    scene = look.build_history_scene(steps[-1].state, steps, overlay)
    return replace(scene, annotation_title=trainer.learner.estimate_name)


def _build_arm_overlay(trainer: BanditTrainer) -> Overlay:
    estimates = trainer.arms.estimates.copy()
    best_mask = get_greedy_mask(estimates)
    title = f"agent {trainer.learner.estimate_name}"
    return Overlay(q=estimates, best_action_mask=best_mask & ~best_mask.all(), title=title)


def _build_prediction_overlay(
    kind: OverlayKind | None, trainer: PredictionTrainer, is_finished: bool
) -> Overlay | None:
    """It shows the current run, and at the end the mean over the runs."""
    learner, count = trainer.learner, trainer.learner.value_count
    values = learner.get_values() if is_finished else learner.table.values[:count].copy()
    visits, true_values = trainer.visit_counts[:count].astype(float), learner.true_values
    mask = visits > 0 if learner.state_mask is None else learner.state_mask

    def build_values() -> Overlay:
        if kind == OverlayKind.GREEDY_ACTIONS:
            return Overlay(probabilities=learner.probabilities, visible_mask=mask)
        return Overlay(values, visible_mask=mask, reference_values=true_values, title="estimated V")

    def build_errors() -> Overlay:
        if true_values is None:
            return build_values()
        scale = LARGE_ERROR_FRACTION * float(np.abs(true_values[mask]).max(initial=0))
        return Overlay(
            values - true_values,
            visible_mask=mask,
            scale=scale,
            title="error V - V^π",
            is_error=True,
        )

    def build_visits() -> Overlay:
        return Overlay(visits, visible_mask=visits > 0, title="agent visits")

    sources = OverlaySources(build_values, build_visits, build_errors, "the fixed policy")
    return build_overlay(OverlayKind.VALUES if kind == OverlayKind.ACTION_VALUES else kind, sources)
