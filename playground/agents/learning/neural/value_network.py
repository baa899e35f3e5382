"""A network that estimates values, whatever the units of the rewards."""

from playground.agents.networks.features import Float32s
from playground.agents.networks.trainable import TrainableNetwork

MIN_SCALE = 1e-20  # float32 could not hold the weights for a smaller one


class ValueNetwork(TrainableNetwork):
    """A value is `scale` times an output, so one step size suits rewards of 0.01 and of 1,000.

    This is the scaling half of Pop-Art (van Hasselt et al., 2016).
    """

    scale = 1.0
    _has_scale = False

    def raise_scale(self, scale: float) -> None:
        """Adopt the largest `scale` so far, and adjust the last layer so that no value changes."""
        if scale > (self.scale if self._has_scale else MIN_SCALE):
            for array in self.layers[-1]:
                array *= self.scale / scale
            self.scale, self._has_scale = scale, True

    def export_arrays(self, name: str) -> dict[str, Float32s]:
        """The exported network's outputs are values."""
        arrays = super().export_arrays(name)
        for key in list(arrays)[-2:]:
            arrays[key] *= self.scale
        return arrays
