"""Value distributions of real tables. Each level distorts a sample but keeps its structure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
lazy from scipy.linalg import hadamard
lazy from scipy.special import ndtr

from ...utils.errors import InputError
from ...utils.validation import Array
from .case_spec import CaseSpec, Level
from .coordinates import mix_columns

type Draw = Callable[[Generator, CaseSpec], Any]
"""A function that draws a contract's inputs."""


@dataclass(frozen=True)
class ExactDraw:
    """A draw whose exact values matter, so that the default offset is not added to it."""

    draw: Draw

    def __call__(self, rng: Generator, spec: CaseSpec) -> Any:
        return self.draw(rng, spec)


def _add_outlier(rng: Generator, x: Array) -> Array:
    """Give one row half the variance in its direction, so that its ‖y‖² is of the order of m."""
    x[len(x) // 3] += np.sqrt(len(x) / x.shape[1]) * rng.uniform(1, 2, x.shape[1])
    return x


def _add_one_hot_columns(rng: Generator, x: Array) -> Array:
    """Replace half the columns with a one-hot encoding that drops the first category."""
    count = x.shape[1] // 2
    x[:, -count:] = np.eye(count + 1)[rng.permutation(len(x)) % (count + 1), 1:]
    return x


def _add_flag_column(rng: Generator, x: Array) -> Array:
    column = rng.integers(x.shape[1])
    x[:, column] = x[:, column] > np.median(x[:, column])
    return x


def _make_sparse(rng: Generator, x: Array) -> Array:
    """Zero most entries, leaving some in each column and in a quarter of the rows."""
    return x * (rng.random(x.shape) < max(0.02, 14 / len(x), 0.32 / x.shape[1]))


def _clear_column_start(rng: Generator, x: Array) -> Array:
    """Zero the first two thirds of one column."""
    x[: len(x) * 2 // 3, rng.integers(x.shape[1])] = 0
    return x


def _repeat_first_row(_: Generator, x: Array) -> Array:
    x[: len(x) // 3] = x[0]
    return x


def _clear_random_rows(rng: Generator, x: Array) -> Array:
    x[rng.random(len(x)) < 0.1] = 0
    x[[0, -1]] = 0
    return x


def _repeat_rows(rng: Generator, x: Array) -> Array:
    """Duplicate rows: adjacent to the original, apart from it, and in one long run."""
    m = len(x)
    row_indices = np.arange(m) - rng.choice([0, 0, 0, 0, 1, 7], m)
    row_indices[m // 2 : 3 * m // 4] = m // 2
    return x[row_indices]


def draw_orthogonal_design(
    rng: Generator, m: int, magnitudes: np.ndarray
) -> tuple[Array, np.ndarray]:
    """Draw m integer rows, and the group of each. Each group's covariance is exactly diagonal.

    Group g has mean 0 and the entries ±`magnitudes[g]`. Rows that are left over are 0, in group 0.
    """
    group_count, n = magnitudes.shape
    block_size = 2 ** n.bit_length()
    if not (block_count := m // (block_size * group_count) * group_count):
        raise InputError(f"an orthogonal design of {n} columns needs more than {m} rows")
    signs = hadamard(block_size)[:, 1 + rng.permutation(block_size - 1)[:n]]
    groups = np.repeat(np.arange(block_count) % group_count, block_size)
    points = np.tile(signs, (block_count, 1)) * magnitudes[groups].astype(float)
    order, padding = rng.permutation(m), (0, m - len(points))
    return np.pad(points, (padding, (0, 0)))[order], np.pad(groups, padding)[order]


_CONTINUOUS_DISTORTIONS: dict[str, Callable[[Generator, Array], Array]] = {
    "heavy-tails": lambda rng, x: x * np.exp(0.8 * rng.standard_normal((len(x), 1))),
    "outlier": _add_outlier,
    "uniform": lambda _, x: np.sqrt(12) * (ndtr(x) - 0.5),
    "repeated-rows": _repeat_rows,
    "repeated-first-row": _repeat_first_row,
}
_EXACT_DISTORTIONS: dict[str, Callable[[Generator, Array], Array]] = {
    "bytes": lambda _, x: np.rint(190 + 45 * x).clip(0, 255),
    "11-bit-integers": lambda _, x: np.rint(500 * x).clip(-2047, 2047),
    "16-bit-integers": lambda _, x: np.rint(7000 * x).clip(-32_767, 32_767),
    "mostly-zeros": _make_sparse,
    "one-hot": _add_one_hot_columns,
    "counts": lambda _, x: np.rint(4 + 2 * x).clip(0),
    "zeros-and-ones": lambda _, x: 1.0 * (x > 0.2),
    "float32-values": lambda _, x: x.astype(np.float32).astype(np.float64),
    "late-column": _clear_column_start,
    "small-integers": lambda _, x: np.rint(30 * x),
    "half-zeros": lambda _, x: np.maximum(x, 0),
    "large-integers": lambda _, x: np.rint(1e6 * x),
    "decimals": lambda _, x: np.round(x, 2),
    "positive": lambda _, x: np.exp(x / 2),
    "flag-column": _add_flag_column,
    "zero-rows": _clear_random_rows,
    "float16-values": lambda _, x: x.astype(np.float16).astype(np.float64),
}


def make_value_levels(draw_latent: Draw) -> dict[str, Level]:
    """Return the `values` levels by name. `draw_latent` has its structure on the first axes."""

    def make_draw(
        distort: Callable[[Generator, Array], Array], axis_aligned_probability: float
    ) -> Draw:
        def draw(rng: Generator, spec: CaseSpec) -> Any:
            inputs = draw_latent(rng, spec)
            if rng.random() < axis_aligned_probability:
                points = inputs.points[:, rng.permutation(inputs.shape[1])]
            else:
                points = mix_columns(rng, inputs.points)
            return replace(inputs, points=np.ascontiguousarray(distort(rng, points)))

        return draw

    draws = {
        **{name: make_draw(distort, 0) for name, distort in _CONTINUOUS_DISTORTIONS.items()},
        **{
            name: ExactDraw(make_draw(distort, 0.4)) for name, distort in _EXACT_DISTORTIONS.items()
        },
        "on-axes": make_draw(lambda _, x: x, 1),
    }
    return {name: Level("values", name, draw, "distribution") for name, draw in draws.items()}
