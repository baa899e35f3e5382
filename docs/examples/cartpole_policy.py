"""A linear controller: it pushes towards the pole's tilt, and corrects for the cart's drift."""


def policy(state):
    position, velocity, angle, angular_velocity = state
    signal = angle + 0.3 * angular_velocity + 0.02 * position + 0.06 * velocity
    return "right" if signal > 0 else "left"
