"""Prediction: a policy's state values, estimated from experience and held against the true ones."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from playground.agents.learning.episode_log import Columns
from playground.agents.learning.params import PARAMS, list_parameters
from playground.agents.learning.prediction.trainer import PredictionTrainer
from playground.agents.learning.registry import BUILT_IN_LEARNERS, find_built_in_name, read_settings
from playground.agents.learning.run import Run
from playground.agents.learning.settings import Settings, serialize_settings
from playground.agents.policies.options import PolicyOptions
from playground.displayable import Plottable
from playground.errors import InputError, suggest_name
from playground.formats.json_values import mask_missing_states
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats
from playground.mdp.solver.optimal import compute_start_value
from playground.render.overlay import Overlay
from playground.text import format_count, format_field_lines, format_number, quote_value

LEARNERS_BY_METHOD = frozendict(
    {
        "td": "td",
        "monte-carlo": "monte-carlo-prediction",
        "n-step-td": "n-step-td",
        "td-lambda": "td-lambda",
    }
)


def read_prediction_settings(
    method: str | None,
    values: Mapping[str, object],
    parameters: Mapping[str, object],
    policy_options: PolicyOptions,
) -> Settings:
    """`values` are settings of `train`. `parameters` are those that `predict` has options for."""
    if parameters["policy"] is not None:  # otherwise the options are for the opponent
        parameters = {
            **parameters,
            **{key: value for key, value in policy_options.items() if value},
        }
    name = find_built_in_name(method or "td") or ""
    name = LEARNERS_BY_METHOD.get(name, name)
    if not name or BUILT_IN_LEARNERS[name].kind != "prediction":
        fix_hint = suggest_name(str(method), LEARNERS_BY_METHOD)
        raise InputError(f"There is no prediction method {quote_value(method)}. {fix_hint}")
    params = PARAMS.parse_value(values.get(PARAMS.name) or {})
    given = {key: value for key, value in parameters.items() if value is not None}
    for key in params.keys() & given.keys():
        raise InputError(f"{key} is given both as an option and by --param. Give it once.")
    settings = list_parameters(BUILT_IN_LEARNERS[name].load_class())
    # Parsed here, so that an error does not name --param.
    given = {key: settings[key].parse_value(value) for key, value in given.items()}
    return read_settings({**values, "learner": name, PARAMS.name: params | given})


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Plottable):
    """Arrays are indexed by state or, on a level with no model, by observation index."""

    level: Level
    method: str
    policy: str  # its name
    values: Floats  # the estimates, as a mean over the runs
    true_values: Floats | None  # None with no model, or for a policy that is not a table
    rms_error: Floats | None  # after each episode, over `state_mask`, as a mean over the runs
    state_mask: Bools  # the non-terminal states that the policy can reach, or else has visited
    episodes: int  # that have ended in each run
    runs: int
    steps: int  # of all runs
    settings: dict[str, object]
    interrupted: bool
    notes: list[str]
    run: Run

    @classmethod
    def from_run(cls, run: Run) -> Prediction:
        trainer = run.trainer
        assert isinstance(trainer, PredictionTrainer)
        learner, values = trainer.learner, trainer.learner.get_values()
        names = {learner_name: method for method, learner_name in LEARNERS_BY_METHOD.items()}
        is_visited, length = trainer.visit_counts[: len(values)] > 0, run.settings.episodes
        return cls(
            run.level,
            names[find_built_in_name(run.settings.learner) or ""],
            learner.policy.name,
            values,
            learner.true_values,
            trainer.compute_mean_errors(),
            is_visited if learner.state_mask is None else learner.state_mask,
            min(run.episodes, length or run.episodes),
            max(run.episodes // length, 1) if length else 1,
            run.steps,
            serialize_settings(run.settings),
            run.interrupted,
            run.notes,
            run,
        )

    @property
    def log(self) -> Columns | None:
        return self.run.log

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Save the estimates and the policy as .npz, for `resume`, `compare` and `--policy`."""
        self.run.save(path, overwrite)

    def build_overlay(self) -> Overlay:
        return Overlay(self.values, visible_mask=self.state_mask, reference_values=self.true_values)

    def as_json(self) -> dict[str, object]:
        names = "method", "policy", "episodes", "runs", "steps", "settings", "interrupted", "notes"
        model = self.level.world.model
        return {
            "values": mask_missing_states(self.values, model),
            "true_values": mask_missing_states(self.true_values, model),
            "rms_error": self.rms_error,
        } | {name: getattr(self, name) for name in names}

    @property
    def summary(self) -> str:
        length = format_count(self.episodes, "episode")
        length = f"the mean of {self.runs:,} runs of {length}" if self.runs > 1 else length
        subject = f"{self.run.learner.title} on {self.level.name}, policy {self.policy}"
        return f"{'Stopped early. ' * self.interrupted}{subject}: {length}."

    def iterate_result_fields(self) -> Iterator[tuple[str, str]]:
        """Yield the label and the text of each result."""
        if (model := self.level.world.model) is not None:
            estimate, truth = (
                None if values is None else format_number(compute_start_value(model, values), 4)
                for values in (self.values, self.true_values)
            )
            yield "Start value", f"{estimate}" + (f"  true {truth}" if truth else "")
        if (errors := self.rms_error) is not None and len(errors):
            last, mean = (format_number(float(error), 4) for error in (errors[-1], errors.mean()))
            states = format_count(int(self.state_mask.sum()), "state")
            yield "RMS error", f"{last} over {states}; {mean} on average over the episodes"

    def format_results(self) -> list[str]:
        return format_field_lines(self.iterate_result_fields())

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.format_results()])
