"""Adapts a user's class with `act` and `learn`. It gets observations, not table rows."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from copy import copy, deepcopy
from functools import cached_property

import numpy as np

from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import INITIAL_Q
from playground.agents.learning.option_settings import OPTION_SETTINGS
from playground.agents.learning.params import UserParameter
from playground.agents.learning.policy_file import PolicyExport
from playground.agents.learning.settings import Schedule, Settings
from playground.agents.learning.stepwise import StepwiseLearner, Transition
from playground.agents.learning.tabular.table import create_q_table
from playground.agents.learning.user.parameters import CallSignature, list_named_parameters
from playground.agents.policies.actions import ActionMapping, InvalidActionError
from playground.agents.policies.code import PartialInfo, PolicyInput
from playground.agents.policies.table import GreedyPolicy
from playground.errors import InputError, LevelError
from playground.games.level import Level
from playground.mdp import policy
from playground.mdp.arrays import Floats
from playground.mdp.sampling import UniformSource
from playground.mdp.world import World
from playground.text import quote_value, to_single_line
from playground.usercode.loading import build_user_error, seed_global_rngs, wrap_user_errors
lazy from playground.agents.learning.user.export import format_policy_source

# Without a model, a table holds only the observations visited. Among more, many would be missing.
MAX_TABULATED_OBSERVATIONS = 20_000
_UNCOPIED_NOTE = (
    "copy.deepcopy failed on the learner, so its opponent stayed the latest copy, or else random."
    " With a method values(state), self-play needs no copy."
)
_SUPPLIED_NAMES = "level", "n_states", "n_actions", "gamma", "seed"
# By method: the number of its fixed arguments, and the names of those that it may also take.
_METHODS = {"act": (1, ["info"]), "learn": (5, ["truncated", "info"]), "values": (1, ["info"])}


class UserClassLearner(StepwiseLearner):
    """It declares the settings that the class's `__init__` names. An instance gets none."""

    is_built_in = False
    step_cost = 3

    def __init__(self, title: str, class_or_instance: object, level: Level) -> None:
        super().__init__(level)
        self.title, self.agent = title, class_or_instance
        self._parameters: dict[str, inspect.Parameter] = {}
        self.unused_setting_hint = "pass the class instead of an instance"
        if inspect.isclass(class_or_instance):
            self._parameters = list_named_parameters(class_or_instance)
            self.unused_setting_hint = "add a parameter named {name} to its __init__()"
        options = {setting.name: setting for setting in OPTION_SETTINGS}
        self.declared_settings = tuple(
            options.get(name)
            or UserParameter(name, _get_text_type(item), "", "", is_parameter=True)
            for name, item in self._parameters.items()
            if name not in _SUPPLIED_NAMES
        )
        self._actions = ActionMapping(level.actions, None, self.world.first_action_number)
        self._visited_states: dict[int, Hashable] = {}  # by observation index, if there is no model
        self._latest_transition: Transition | None = None
        self._has_illegal_actions = False

    def configure(self, settings: Settings) -> None:
        for setting in self.declared_settings:
            value = settings.get_value(setting)
            if isinstance(value, Schedule) and value.first != value.last:
                raise LevelError(
                    f"{setting.name} is {value}, but {self.title} gets one number, in __init__()."
                    " Give one number, and decay it in learn().",
                    (setting.name,),
                )
        self.settings = self._with_default_length(settings)  # the class has its own defaults

    def initialize(self) -> None:
        seed_global_rngs((self.settings.seed or 0) % 2**32)
        with wrap_user_errors(self.title, "in __init__()"):
            if inspect.isclass(self.agent):
                self.agent = self.agent(**self._build_constructor_arguments())
            self._signatures = {
                name: CallSignature.from_method(method, *parameters)
                for name, parameters in _METHODS.items()
                if callable(method := getattr(self.agent, name, None))
            }
            has_array = isinstance(getattr(self.agent, "q", None), np.ndarray)
        self._has_values = "values" in self._signatures or has_array
        self.has_q_table = self._has_values and _can_tabulate(self.world)
        self._records_visits = self.has_q_table and self.world.model is None
        if not self._has_values:
            self.notes.append(
                f"{self.title} has no values(state), so it is evaluated by act(), exploration"
                " included."
            )

    def select_action(self, state: Hashable, rng: UniformSource) -> int:
        self._record_visit(state)
        return policy.sample_action(self._call_act(state), rng)

    def learn_transition(self, transition: Transition) -> None:
        state, action, reward, next_state, terminated, truncated = transition
        self._latest_transition = transition
        if not terminated:
            self._record_visit(next_state)
        observation, next_observation = map(self.world.get_observation, (state, next_state))
        action_number = self._actions.user_action_numbers[action]
        arguments = observation, action_number, reward, next_observation, terminated
        self._call_method("learn", arguments, state, next_state, truncated)

    def explain_update(self) -> UpdateRecord:
        return UpdateRecord(target=("its own learn()", ""))

    def get_q_table(self) -> Floats | None:
        """Without a model, only the rows of the visited observations are filled."""
        if not self.has_q_table:
            return None
        states_by_row = self._visited_states
        if (model := self.world.model) is not None:
            states = np.flatnonzero(model.active_mask).tolist()
            states_by_row = {self.world.get_observation_index(state): state for state in states}
        for row, state in states_by_row.items():
            self._q[row] = self._call_values(state)
        return self._q.copy()

    def get_partial_q_table(self) -> Floats | None:
        transition = self._latest_transition
        if transition is None or not (self._has_values and self.world.is_tabular):
            return None
        if not transition.terminated:
            state = transition.next_state
            self._q[self.world.get_observation_index(state)] = self._call_values(state)
        return self._q.copy()

    def get_policy(self) -> policy.Policy:
        if (q := self.get_q_table()) is not None:
            return GreedyPolicy(self.level, q, self.title)
        compute = self._call_greedy if self._has_values else self._call_act
        return _InstancePolicy(self.title, compute)

    def build_opponent_policy(self) -> policy.Policy | None:
        """values() has no side effects, so it needs no copy. act() may record what it selects."""
        if self._has_values:
            return _InstancePolicy(self.title, self._call_greedy)
        frozen = copy(self)
        try:
            frozen.agent = deepcopy(self.agent, {id(self.level): self.level})
        except Exception as error:  # such as a tensor that awaits its gradient
            if _UNCOPIED_NOTE not in self.notes:
                self.notes += [_UNCOPIED_NOTE, f"The error: {to_single_line(repr(error))[:200]}"]
            return None
        return frozen.get_policy()

    def export_policy(self) -> PolicyExport:
        if (q := self.get_q_table()) is not None:
            return q
        name = "values" if self._has_values else "act"
        expression = "agent.q[state]"
        if name in self._signatures:
            expression = f"agent.{name}({self._signatures[name].format_arguments()})"
        is_masked = self.world.observation_space is None or self._has_illegal_actions
        return format_policy_source(self.agent, expression, self._has_values, is_masked)

    @cached_property
    def _q(self) -> Floats:
        q, _ = create_q_table(self.world, self.settings.get_value(INITIAL_Q) or 0.0)
        return q[: self.world.observation_count]

    def _record_visit(self, state: Hashable) -> None:
        if self._records_visits:
            self._visited_states.setdefault(self.world.get_observation_index(state), state)

    def _call_act(self, state: Hashable) -> Sequence[float]:
        """Return the result of `act` as a probability for each action."""
        action_mask = self.world.get_action_mask(state)
        self._has_illegal_actions |= not all(action_mask)
        result = self._call_method("act", (self.world.get_observation(state),), state, state)
        try:
            return self._actions.parse_probabilities(result, action_mask)
        except InvalidActionError as error:
            raise self._build_error("act", state, result, error.format_reason("act")) from None

    def _call_values(self, state: Hashable) -> Floats:
        """Return the action values, with -inf for illegal actions."""
        result = self._call_method("values", (self.world.get_observation(state),), state, state)
        action_mask = np.array(self.world.get_action_mask(state))
        try:
            values = np.array(_to_builtin(result), float)
            if np.isfinite(values.reshape(action_mask.shape)[action_mask]).all():
                return np.where(action_mask, values.ravel(), -np.inf)
        except TypeError, ValueError:
            pass
        reason = f"but must give a finite number for each of the {len(action_mask)} actions."
        raise self._build_error("values", state, result, reason)

    def _call_greedy(self, state: Hashable) -> Sequence[float]:
        greedy_mask = policy.get_greedy_mask(self._call_values(state))
        return policy.build_uniform_probabilities(greedy_mask).tolist()

    def _call_method(
        self,
        name: str,
        arguments: tuple[object, ...],
        state: Hashable,
        info_state: Hashable,
        truncated: bool = False,
    ) -> object:
        """An error names `state`, and `info` is that of `info_state`."""
        signature = self._signatures.get(name)
        keywords = {}
        for key in signature.positional if signature else ():
            arguments += (self._build_info(info_state) if key == "info" else truncated,)
        for key in signature.keywords if signature else ():
            keywords[key] = self._build_info(info_state) if key == "info" else truncated
        try:
            attribute = getattr(self.agent, name if signature else "q")  # q stands in for values()
            return attribute(*arguments, **keywords) if signature else attribute[arguments[0]]
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            context = str(PolicyInput.from_state(self.world, state))
            raise build_user_error(self.title, error, context) from None

    def _build_info(self, state: Hashable) -> dict[str, object]:
        mask = np.array(self.world.get_action_mask(state), np.int8)
        info = {"action_mask": mask, **self.world.get_info(state)}  # an imported mask overrides
        unavailable_keys = self.world.unavailable_info_keys
        return PartialInfo(info, unavailable_keys) if unavailable_keys else info

    def _build_constructor_arguments(self) -> dict[str, object]:
        """An optional parameter keeps its default, unless the run's settings give it a value."""
        available: dict[str, object] = {
            "level": self.level,
            "n_actions": len(self.level.actions),
            "gamma": self.level.gamma,
            "seed": self.settings.seed,
        }
        if self.world.is_tabular:
            available["n_states"] = self.world.observation_count
        for setting in self.declared_settings:
            value = self.settings.get_value(setting)
            if value is None and self._parameters[setting.name].default is inspect.Parameter.empty:
                value = setting.default
            if value is not None:
                available[setting.name] = value.first if isinstance(value, Schedule) else value
        for name, parameter in self._parameters.items():
            if name not in available and parameter.default is parameter.empty:
                names = available | dict.fromkeys(item.name for item in OPTION_SETTINGS)
                raise InputError(
                    f"{self.title}: its __init__ needs {name}, which training does not supply. Give"
                    f" that a default, or a value with --param {name}=VALUE, or use any of"
                    f" {', '.join(names)}."
                )
        return {name: available[name] for name in self._parameters if name in available}

    def _build_error(self, name: str, state: Hashable, result: object, reason: str) -> InputError:
        context = PolicyInput.from_state(self.world, state)
        text = to_single_line(quote_value(_to_builtin(result)))
        return InputError(f"{self.title}: {context} {name}() returned {text}, {reason}")


class _InstancePolicy(policy.Policy):
    def __init__(self, name: str, compute: Callable[[Hashable], Sequence[float]]) -> None:
        self.name, self._compute_probabilities = name, compute

    def get_probabilities(self, state: Hashable) -> Sequence[float]:
        return self._compute_probabilities(state)

    def start_episode(self, seed: int) -> None:
        seed_global_rngs(seed)


def _get_text_type(parameter: inspect.Parameter) -> type:
    """Return str if the parameter takes text, which is then not parsed."""
    return str if isinstance(parameter.default, str) else object


def _can_tabulate(world: World) -> bool:
    """Return whether a table can represent any function of the observations of `world`."""
    if world.model is not None:
        return True
    is_discrete = world.observation_bounds is None and world.observation_space is None
    has_exact_rows = world.is_tabular and (is_discrete or world.find_observation_index is not None)
    return has_exact_rows and world.observation_count <= MAX_TABULATED_OBSERVATIONS


def _to_builtin(value: object) -> object:
    """Convert a NumPy or PyTorch value."""
    return value.tolist() if hasattr(value, "tolist") else value
