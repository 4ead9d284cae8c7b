"""Join the chosen patches without seams: average their gradients, and integrate those."""

from tensorstudio.data.dataset import Array
from tensorstudio.numerics.simd import kernel

_OVERSHOOT = 1.6  # Near the best over-relaxation for a screened Poisson equation of a few pixels' length.


@kernel
def vote(plane: Array, sources: Array, targets: Array, window: Array, sums: Array) -> None:
    """Add each source's weights, values, and steps down and across to the four `sums`, at its target."""
    for patch in range(len(sources)):
        top, left = sources[patch]
        to_y, to_x = targets[patch]
        for y in range(len(window)):
            for x in range(len(window)):
                weight, value = window[y, x], plane[top + y, left + x]
                sums[to_y + y, to_x + x, 0] += weight
                sums[to_y + y, to_x + x, 1] += weight * value
                sums[to_y + y, to_x + x, 2] += weight * (plane[top + y + 1, left + x] - value)
                sums[to_y + y, to_x + x, 3] += weight * (plane[top + y, left + x + 1] - value)


@kernel
def integrate(plane: Array, hole: Array, steps: Array, anchor: Array, pull: float, sweeps: int) -> None:
    """Solve the screened Poisson equation in a hole: follow the `steps`, and be pulled to the `anchor`."""
    height, width = hole.shape
    for sweep in range(2 * sweeps):
        for y in range(height):
            for x in range((y + sweep) % 2, width, 2):
                if hole[y, x]:
                    total, count = pull * anchor[y, x], pull
                    if y:
                        total, count = total + (plane[y - 1, x] + steps[y - 1, x, 0]), count + 1
                    if x:
                        total, count = total + (plane[y, x - 1] + steps[y, x - 1, 1]), count + 1
                    if y + 1 < height:
                        total, count = total + (plane[y + 1, x] - steps[y, x, 0]), count + 1
                    if x + 1 < width:
                        total, count = total + (plane[y, x + 1] - steps[y, x, 1]), count + 1
                    plane[y, x] += _OVERSHOOT * (total / count - plane[y, x])
