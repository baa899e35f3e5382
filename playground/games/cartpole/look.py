"""The presentation of Cart-Pole: its scene, controls and descriptions."""

from functools import partial
from math import degrees, prod

from playground.games.cartpole.rules import CartPole, CartPoleState
from playground.games.level import Look
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.render.cart import CartScene
from playground.render.choices import build_choices, format_state_value
from playground.render.gauges import Gauge
from playground.render.overlay import Overlay
from playground.text import format_count
lazy from playground.render.surface import Axis, Surface

_COMPONENT_NAMES = ("position", "velocity", "angle", "angular velocity")


class CartPoleLook(Look[CartPoleState]):
    controls_hint = ("←→", "push")
    step_duration = 0.25
    is_continuing = True

    def __init__(self, world: CartPole) -> None:
        self.world = world
        self.controls = {"left": 0, "right": 1}
        self.rules = (
            "Push the cart left or right to keep the pole up. You cannot stop pushing. To catch"
            " the pole, push the way that it is falling.\n"
            "Every step has reward +1, even the last. The episode ends once the pole leans over"
            f" {degrees(world.angle_limit):g} degrees, or the cart is more than"
            f" {world.distance_limit:g} m from the middle.\n"
            "The state is four real numbers. A table discretises them into"
            f" {' × '.join(map(str, world.bin_counts))} bins, and the panel shows the bin's index."
        )

    def scene(
        self,
        state: CartPoleState,
        step: Step[CartPoleState] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> CartScene:
        world, index = self.world, self.world.get_observation_index(state)
        bounds = (world.distance_limit, world.ranges[1], world.angle_limit, world.ranges[3])
        readings = zip(_COMPONENT_NAMES, state, bounds, _format_state(state), strict=True)
        action = None if step is None else step.action
        return CartScene(
            position=state[0] / world.distance_limit,
            angle=state[2],
            angle_limit=world.angle_limit,
            force_direction=0 if action is None else 2 * action - 1,
            has_failed=world.has_failed(state),
            gauges=[Gauge(name, text, value / bound) for name, value, bound, text in readings],
            buttons=build_choices({0: "← left", 1: "right →"}, overlay, index, pointer, action),
            annotation=format_state_value(overlay, index),
            build_surface=partial(self._build_surface, state, overlay) if overlay else None,
        )

    def _build_surface(self, state: CartPoleState, overlay: Overlay) -> Surface:
        """Return `overlay` by angle and angular velocity, in the cart's current bins."""
        bins, bounds = self.world.bin_counts[2:], self.world.ranges[2:]
        index, count = self.world.get_observation_index(state), prod(bins)
        first = index - index % count
        names = "angle (degrees)", "angular velocity (degrees a second)"
        x_axis, y_axis = (
            Axis(name, -degrees(bound), degrees(bound), bin_count)
            for name, bound, bin_count in zip(names, bounds, bins, strict=True)
        )
        x, y = (0.5 + value / bound / 2 for value, bound in zip(state[2:], bounds, strict=True))
        overlay = overlay.map_arrays(lambda array: array[first : first + count])
        return Surface(overlay, x_axis, y_axis, (x, y), "←→")

    def describe(self, state: CartPoleState) -> str:
        position, _, angle, _ = _format_state(state)
        return f"cart {position}, pole {angle}"

    def describe_observation(self, state: CartPoleState) -> str:
        return ", ".join(text.replace(" ", "\N{NO-BREAK SPACE}") for text in _format_state(state))

    def narrate(self, step: Step[CartPoleState]) -> str:
        return f"pushed {self.world.actions[step.action]}"

    def describe_ending(self, episode: Episode[CartPoleState]) -> str:
        steps = format_count(len(episode.history), "step")
        if episode.truncated:
            return f"Kept the pole up for all {steps}!"
        has_fallen = abs(episode.state[2]) > self.world.angle_limit
        return f"{'The pole fell' if has_fallen else 'The cart ran off the track'} after {steps}."

    def get_tunable_parameters(self) -> dict[str, float]:
        angle_limit = round(degrees(self.world.angle_limit), 9)
        return {"angle_limit": angle_limit, "distance_limit": self.world.distance_limit}


def _format_state(state: CartPoleState) -> tuple[str, str, str, str]:
    position, velocity, angle, angular_velocity = state
    return (
        f"{position:+.2f} m",
        f"{velocity:+.2f} m/s",
        f"{degrees(angle):+.1f} deg",
        f"{degrees(angular_velocity):+.0f} deg/s",
    )
