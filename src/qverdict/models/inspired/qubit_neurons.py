"""The QBMLP's forward and backward pass, compiled.

Input i emits z = exp(iπx/2). A neuron with phases θ, threshold λ and reversal δ takes

    u = Σ exp(iθ_i) z_i - exp(iλ)        y = (π/2) tanh δ - arg u        z = exp(iy)

and the network's output is (Im z)² of its last neuron. Since z = exp(iπ/2 tanh δ) u*/|u|, no
row needs a trigonometric function, and the loops over rows vectorise.

`sizes` lists the layers' widths, inputs first and 1 last. Weights run neuron by neuron: θ, λ, δ.
"""

import numpy as np

from qverdict.engine.parallel import compiler

# Sums over rows may be taken in any order.
_compiled = compiler("contract", "reassoc")

_TINY = 1e-24  # arg u is undefined at u = 0


def n_weights(sizes: np.ndarray) -> int:
    return int((sizes[:-1] + 2) @ sizes[1:])


def workspace(sizes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return an array (5, n_units, n_rows) for Re z, Im z, Re 1/u, Im 1/u and dL/dy."""
    units = np.zeros((5, sizes.sum(), len(inputs)))
    units[0, : sizes[0]], units[1, : sizes[0]] = (f(np.pi / 2 * inputs.T) for f in (np.cos, np.sin))
    return units


@_compiled
def forward(weights: np.ndarray, sizes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Fill `units`, and return Im z of the last neuron."""
    n_rows, k, first = units.shape[2], 0, 0
    for layer in range(1, len(sizes)):
        end = first + sizes[layer - 1]
        for j in range(end, end + sizes[layer]):
            re, im, threshold = units[2, j], units[3, j], weights[k + end - first]
            re[:], im[:] = -np.cos(threshold), -np.sin(threshold)
            for i in range(first, end):
                c, s, x, y = np.cos(weights[k]), np.sin(weights[k]), units[0, i], units[1, i]
                for row in range(n_rows):
                    re[row] += c * x[row] - s * y[row]
                    im[row] += c * y[row] + s * x[row]
                k += 1
            turn = np.pi / 2 * np.tanh(weights[k + 1])
            c, s, x, y = np.cos(turn), np.sin(turn), units[0, j], units[1, j]
            for row in range(n_rows):
                scale = 1 / np.sqrt(re[row] ** 2 + im[row] ** 2 + _TINY)
                a, b = re[row] * scale, -im[row] * scale
                x[row], y[row] = c * a - s * b, c * b + s * a
                re[row], im[row] = a * scale, b * scale
            k += 2
        first = end
    return units[1, -1]


@_compiled
def loss_and_gradient(
    weights: np.ndarray,
    sizes: np.ndarray,
    units: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Return the loss ½ Σ share (output - target)², and write its gradient to `gradient`."""
    forward(weights, sizes, units)
    n_rows, k, end = units.shape[2], len(weights), units.shape[1]
    units[4] = 0.0
    loss, x, y, slope = 0.0, units[0, -1], units[1, -1], units[4, -1]
    for row in range(n_rows):
        error = y[row] ** 2 - targets[row]
        loss += shares[row] * error**2 / 2
        slope[row] = shares[row] * error * 2 * x[row] * y[row]
    for layer in range(len(sizes) - 1, 0, -1):
        first = end - sizes[layer]
        for j in range(end - 1, first - 1, -1):
            re, im, slope = units[2, j], units[3, j], units[4, j]
            total = total_re = total_im = 0.0
            for row in range(n_rows):
                re[row] *= slope[row]
                im[row] *= slope[row]
                total += slope[row]
                total_re += re[row]
                total_im += im[row]
            k -= 2
            gradient[k + 1] = total * np.pi / 2 * (1 - np.tanh(weights[k + 1]) ** 2)
            gradient[k] = np.cos(weights[k]) * total_re - np.sin(weights[k]) * total_im
            for i in range(first - 1, first - sizes[layer - 1] - 1, -1):
                k -= 1
                c, s, x, y = np.cos(weights[k]), np.sin(weights[k]), units[0, i], units[1, i]
                total, earlier = 0.0, units[4, i]
                for row in range(n_rows):
                    part = (c * y[row] + s * x[row]) * im[row] - (c * x[row] - s * y[row]) * re[row]
                    total += part
                    earlier[row] += part
                gradient[k] = total
        end = first
    return loss


@_compiled
def descend(
    weights: np.ndarray,
    sizes: np.ndarray,
    units: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    rate: float,
    n_steps: int,
) -> np.ndarray:
    """Run gradient descent on `weights`, in place. Return the loss before each step."""
    losses, gradient = np.empty(n_steps), np.empty(len(weights))
    for step in range(n_steps):
        losses[step] = loss_and_gradient(weights, sizes, units, targets, shares, gradient)
        for k in range(len(weights)):
            weights[k] -= rate * gradient[k]
    return losses
