"""A user's function or object as a policy."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playground.agents.policies.actions import ActionMapping, InvalidActionError
from playground.errors import InputError
from playground.formats.tables.containers import is_container
from playground.games.level import Level
from playground.mdp.policy import Policy, Step, build_one_hot
from playground.mdp.sampling import MAX_CACHED_PAIR_COUNT
from playground.mdp.world import World
from playground.signatures import get_signature
from playground.text import quote_value, to_single_line
from playground.usercode import loading

# observation, action, reward, next observation, terminated
type ObservedStep = tuple[object, int, float, object, bool]
type UserFunction = Callable[..., object]

_TERMINATED_NAME = re.compile(r"term|done|over|fin(al|ish)|last|(^|_)end|^[dt]$", re.IGNORECASE)
_FAST_PATH_TYPES = frozenset([int, str, np.int64, np.int32, np.str_])


class PolicyInput(NamedTuple):
    """What user code receives about a state."""

    observation: object
    action_mask: Sequence[bool]
    info: Mapping[str, object]

    @classmethod
    def from_state(cls, world: World, state: object, with_info: bool = True) -> PolicyInput:
        info = world.get_info(state) if with_info else {}
        return cls(world.get_observation(state), world.get_action_mask(state), info)

    def __str__(self) -> str:
        items = (f"{key} {value}" for key, value in self.info.items() if key != "action_mask")
        info = to_single_line(", ".join(items))[:200]
        location = f"in state {to_single_line(str(self.observation))}"
        return f"{location} ({info})" if info and np.isscalar(self.observation) else location


class CodeContext(NamedTuple):
    """What `PolicyAdapter` needs from a level. It is cheap to send to a child process."""

    actions: ActionMapping
    observation_count: int  # 0 if the world is not tabular
    observation_shape: tuple[int, ...] | None  # None if an observation is an index
    has_opponent: bool  # whose code may share this process and its global generators
    observation_space: object  # of an imported environment with no model
    find_observation_index: Callable[[object], int | None] | None
    unavailable_info_keys: frozenset[str]

    @classmethod
    def from_level(cls, level: Level, actions: ActionMapping) -> CodeContext:
        world, bounds = level.world, level.world.observation_bounds
        return cls(
            actions,
            world.observation_count if world.is_tabular else 0,
            None if bounds is None else np.shape(bounds[0]),
            level.opponent is not None,
            world.observation_space,
            world.find_observation_index,
            world.unavailable_info_keys,
        )


class PartialInfo(dict[str, object]):
    """An `info` that raises for a key which the environment has and its model lacks.

    Otherwise `info.get(key)` would silently give a different policy than in Gymnasium.
    """

    def __init__(self, items: Mapping[str, object], unavailable_keys: frozenset[str]) -> None:
        super().__init__(items)
        self._unavailable_keys = unavailable_keys

    def __missing__(self, key: str) -> object:
        self._require_available(key)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        self._require_available(key)
        return super().__contains__(key)

    def get(self, key: str, default: object = None) -> object:
        return self[key] if key in self else default

    def _require_available(self, key: object) -> None:
        if key in self._unavailable_keys:
            raise LookupError(
                f"info[{key!r}] is not in the model, since the state does not determine it. Set"
                " the level key use_p=false to play the environment itself."
            )


class PolicyAdapter:
    """Calls user code with the arguments that its signature expects, and validates the result."""

    def __init__(self, source: object, name: str, context: CodeContext) -> None:
        self.name, self.context = name, context
        from_file = isinstance(source, loading.CodeSource)
        loading.seed_global_rngs(0)  # so that random initial weights are reproducible
        loaded = source.load_object() if isinstance(source, loading.CodeSource) else source
        with loading.wrap_user_errors(name, "while loading"):
            self.agent: Any = loaded() if inspect.isclass(loaded) else loaded
            self.is_table = is_table(self.agent)
            self._reset = _find_hook(self.agent, "reset", 0, from_file)
            self._observe = _find_hook(self.agent, "observe", 5, from_file)
            self._observe_argument_count = _count_observe_arguments(self._observe)
            self.observes_steps, self.takes_info = self._observe is not None, False
            if self.is_table:
                return
            predict = getattr(self.agent, "predict", self.agent)
            if not callable(predict):
                raise InputError(
                    f"{name}: {quote_value(self.agent)} is not a policy. Give a function"
                    " policy(state), an object with predict(observation), or a table."
                )
            self._predict: UserFunction = predict
            self._uses_one_hot = self._detect_one_hot()
        self._inspect_signatures()
        if from_file and context.has_opponent:
            wrap = loading.ImportScope.current.wrap_function
            self._predict = wrap(self._predict)
            self._reset = self._reset and wrap(self._reset)
            self._observe = self._observe and wrap(self._observe)

        actions = context.actions
        self._one_hot_by_result: dict[object, tuple[int, list[float]]] = {
            result: (action, build_one_hot(action, len(actions.names)))
            for number, action in enumerate(actions.order[:100], actions.first_number)
            for result in (number, actions.names[action])
        }
        self._mask_cache: dict[tuple[bool, ...], NDArray[np.int8]] = {}
        self._recurrent_state: object = None
        # With an opponent each call is seeded, so that the players' samples are independent.
        self._seed_rng = Random(0) if context.has_opponent else None

    def get_probabilities(self, inputs: PolicyInput) -> Sequence[float]:
        if self._seed_rng:
            loading.seed_global_rngs(self._seed_rng.getrandbits(32))
        try:
            result = self._predict(inputs[0]) if self._is_plain else self._call_predict(inputs)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise loading.build_user_error(self.name, error, str(inputs)) from None
        if type(result) in _FAST_PATH_TYPES:
            cached = self._one_hot_by_result.get(result)
            if cached and inputs[1][cached[0]]:
                return cached[1]
        try:
            return self.context.actions.parse_probabilities(result, inputs.action_mask)
        except InvalidActionError as error:
            value = result.tolist() if hasattr(result, "tolist") else result
            text, reason = to_single_line(quote_value(value)), error.format_reason("policy")
            raise InputError(f"{self.name}: {inputs} it returned {text}, {reason}") from None

    def start_episode(self, seed: int) -> None:
        loading.seed_global_rngs(seed)
        self._recurrent_state = None
        if self._seed_rng:
            self._seed_rng.seed(f"turns {seed}")
        if self._reset is not None:
            with loading.wrap_user_errors(self.name, "in reset()"):
                self._reset(**{"seed": seed} if self._reset_takes_seed else {})

    def observe_step(self, step: ObservedStep) -> None:
        if self._observe is not None:
            observation, action, reward, next_observation, terminated = step
            action = self.context.actions.user_action_numbers[action]
            if self._seed_rng:
                loading.seed_global_rngs(self._seed_rng.getrandbits(32))
            try:
                if self._uses_one_hot:
                    observation, next_observation = map(self._encode_one_hot, (step[0], step[3]))
                arguments = observation, action, reward, next_observation, terminated
                self._observe(*arguments[: self._observe_argument_count])
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                raise loading.build_user_error(self.name, error, "in observe()") from None

    def _inspect_signatures(self) -> None:
        parameters = _get_parameters(self._predict)
        # In policy(state, epsilon=0.1), the second parameter keeps its default.
        self._info_by_position = any(
            second.kind < second.VAR_POSITIONAL
            and (second.default is second.empty or second.name == "info")
            for second in list(parameters.values())[1:2]
        )
        self._info_by_name = not self._info_by_position and "info" in parameters
        # A model is called as in Stable-Baselines3's evaluation, even if maskable or recurrent.
        is_model = hasattr(self.agent, "predict")
        self._takes_deterministic = is_model and "deterministic" in parameters
        self._takes_masks = is_model and "action_masks" in parameters
        self._is_recurrent = is_model and "episode_start" in parameters
        self.takes_info = self._info_by_position or self._info_by_name or self._takes_masks
        self._is_plain = not (self.takes_info or is_model or self._uses_one_hot)
        self._reset_takes_seed = "seed" in _get_parameters(self._reset)

    def _call_predict(self, inputs: PolicyInput) -> object:
        arguments = [self._encode_one_hot(inputs[0]) if self._uses_one_hot else inputs[0]]
        keywords: dict[str, object] = {}
        if self._info_by_position:
            arguments.append(self._build_info(inputs))
        elif self._info_by_name:
            keywords["info"] = self._build_info(inputs)
        if self._takes_deterministic:
            keywords["deterministic"] = True
        if self._takes_masks:
            keywords["action_masks"] = np.array(self._build_info(inputs)["action_mask"], bool)
        if self._recurrent_state is not None:
            keywords["state"] = self._recurrent_state
        result = self._predict(*arguments, **keywords)
        if self._is_recurrent and isinstance(result, tuple):
            result, self._recurrent_state = result
        return result

    def _build_info(self, inputs: PolicyInput) -> dict[str, object]:
        """Return a new dict with a new mask, since user code may modify both."""
        _, action_mask, world_info = inputs
        order, unavailable_keys = self.context.actions.order, self.context.unavailable_info_keys
        if (mask := self._mask_cache.get(key := tuple(action_mask))) is None:
            mask = self._mask_cache[key] = np.array(action_mask, np.int8)[order]
        info = {"action_mask": mask.copy(), **world_info}
        if "action_mask" in world_info:  # from an imported environment
            info["action_mask"] = np.asarray(world_info["action_mask"])[order]
        return PartialInfo(info, unavailable_keys) if unavailable_keys else info

    def _encode_one_hot(self, observation: Any) -> object:
        vector = np.zeros(self.context.observation_count, self.agent.observation_space.dtype)
        find_index = self.context.find_observation_index
        vector[observation if find_index is None else find_index(observation)] = 1
        return vector

    def _detect_one_hot(self) -> bool:
        """Return whether a model takes one-hot input. Raise if its spaces do not fit the level."""
        actions, state_count = self.context.actions, self.context.observation_count
        shape = self.context.observation_shape
        space = getattr(self.agent, "observation_space", None)
        size = getattr(space, "shape", None) or getattr(space, "n", None)
        action_count = getattr(getattr(self.agent, "action_space", None), "n", len(actions.names))
        if space is not None and space == self.context.observation_space:
            size = None  # it takes the observations unchanged, whatever their structure
        valid_sizes = (shape,) if shape else (state_count, (state_count,))
        is_valid = size is None or any(np.array_equal(size, valid) for valid in valid_sizes)
        if is_valid and action_count == len(actions.names):
            return shape is None and isinstance(size, tuple)
        expected = f"observations of shape {shape}" if shape else f"{state_count:,} states"
        raise InputError(
            f"{self.name}: the model is for {space} and {action_count} actions, but this level has"
            f" {expected} and {len(actions.names)} actions. Use the level that it was trained on."
        )


class CodePolicy(Policy):
    """User code that runs in this process."""

    def __init__(self, world: World, adapter: PolicyAdapter) -> None:
        self.world, self.adapter, self.name = world, adapter, adapter.name
        self._input_cache: dict[int, PolicyInput] = {}
        # Code may modify the arrays in an environment's info, so those are not cached.
        has_mutable_info = world.forwards_info and adapter.takes_info
        self._uses_cache = world.observation_bounds is None and not has_mutable_info

    def get_probabilities(self, state: object) -> Sequence[float]:
        if not (self._uses_cache and type(state) is int):
            inputs = PolicyInput.from_state(self.world, state, self.adapter.takes_info)
            return self.adapter.get_probabilities(inputs)
        if (cached := self._input_cache.get(state)) is None:
            cached = PolicyInput.from_state(self.world, state)
            if len(self._input_cache) < MAX_CACHED_PAIR_COUNT:
                self._input_cache[state] = cached
        return self.adapter.get_probabilities(cached)

    def start_episode(self, seed: int) -> None:
        self.adapter.start_episode(seed)

    @property
    def observes_steps(self) -> bool:
        return self.adapter.observes_steps

    def observe_step(self, step: Step) -> None:
        if self.adapter.observes_steps:
            self.adapter.observe_step(to_observed_step(self.world, step))


def is_table(value: object) -> bool:
    return is_container(value) and not hasattr(value, "predict")


def to_observed_step(world: World, step: Step) -> ObservedStep:
    observation, next_observation = map(world.get_observation, (step.state, step.next_state))
    return observation, step.action, step.reward, next_observation, bool(step.ending)


def _get_parameters(function: UserFunction | None) -> Mapping[str, inspect.Parameter]:
    try:
        return {} if function is None else get_signature(function).parameters
    except TypeError, ValueError:  # implemented in C
        return {}


def _find_hook(agent: object, name: str, arity: int, from_file: bool) -> UserFunction | None:
    """Return the method `name`, or a function in a policy function's file that fits `arity`."""
    if callable(method := getattr(agent, name, None)):
        return method
    hook = agent.__globals__.get(name) if from_file and inspect.isfunction(agent) else None
    if not (inspect.isfunction(hook) and hook.__module__ == agent.__module__):
        return None
    parameters = _get_parameters(hook)
    required_count = sum(
        item.default is item.empty and item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)
        for item in parameters.values()
        if item.name != "seed"
    )
    return hook if required_count <= arity <= len(parameters) else None


def _count_observe_arguments(observe: UserFunction | None) -> int:
    """In observe(state, action, reward, next_state, alpha=0.1), `alpha` keeps its default."""
    parameters = list(_get_parameters(observe).values())
    if len(parameters) < 5 or parameters[4].default is parameters[4].empty:
        return 5
    return 5 if _TERMINATED_NAME.search(parameters[4].name) else 4
