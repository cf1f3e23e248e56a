"""The traits that are a change of coordinates: conditioning, offset, units and scale.

The solution in whitened coordinates does not depend on them, so each can be removed alone.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from ...properties.contracts.solution import Precision
from ...reference import whiten
from ...utils.validation import Array
from .case_spec import CaseSpec, Choice, Family, Level, LevelRange, make_case_specs

OFF_CENTER_LEVEL = Level("offset", "off-centre", (1.0, "all"), description="the mean is not 0")
"""An offset too small to widen the tolerance, so most cases have it."""
COORDINATE_TRAITS = "scale", "units", "conditioning"
"""Those that change values other than by an integer."""
_PATTERNS = "graded", "twin-column", "common-factor"
_NEARLY_WHITE_PATTERNS = "centred", "white", "uncorrelated"


@dataclass(frozen=True)
class IllConditionedTransform:
    """Correlates the columns, to a condition number of about `condition`."""

    condition: float
    pattern: str

    def __call__(self, rng: Generator, points: Array) -> Array:
        n = points.shape[1]
        if self.pattern == "twin-column":
            matrix, (first, second) = np.eye(n), rng.permutation(n)[:2]
            matrix[[first, second], second] = 1, 2 / self.condition
        else:
            powers = np.linspace(0, 1, n) if self.pattern == "graded" else np.arange(n) > 0
            # The first axis is diagonal, or scaling the columns could restore the conditioning.
            axes = np.column_stack([rng.choice([-1, 1], n), rng.standard_normal((n, n - 1))])
            matrix = (np.linalg.qr(axes).Q * self.condition ** -powers.astype(float)).T
        return points @ (matrix / np.linalg.norm(matrix, axis=0))


@dataclass(frozen=True)
class NearlyWhiteTransform:
    """Makes the points centered, white or uncorrelated, to within `size`."""

    size: float
    pattern: str
    condition = 1.0

    def __call__(self, rng: Generator, points: Array) -> Array:
        y, n = whiten(points, exact=True).apply(points), points.shape[1]
        if self.pattern == "centred":
            return y + self.size * rng.uniform(-1, 1, n)
        y = y @ (np.eye(n) + self.size * rng.uniform(-1, 1, (n, n)))
        return y * rng.uniform(0.7, 1.4, n) if self.pattern == "uncorrelated" else y


def draw_mixing_matrix(rng: Generator, n: int) -> Array:
    """Draw an (n, n) matrix with condition number 2."""
    left, right = np.linalg.qr(rng.standard_normal((2, n, n))).Q
    return left * rng.choice([-0.7, 0.7], n) * 2 ** (np.arange(n) / (n - 1)) @ right


def mix_columns(rng: Generator, points: Array) -> Array:
    """Map points to the baseline coordinates: centered, of unit scale, and mildly correlated."""
    points = points @ draw_mixing_matrix(rng, points.shape[1])
    points -= np.full(len(points), 1 / len(points)) @ points
    return points


def apply_coordinates(points: Array, spec: CaseSpec) -> Array:
    """Apply the conditioning, offset, units and scale of `spec` to `points`.

    Combined levels are reduced, so that a correct implementation still succeeds. An offset or units
    given as a vector are applied unchanged.
    """
    n, choose = points.shape[1], spec.precision.choose
    # The column of rank 0 gets the one-column offset and the smallest units.
    column_ranks = spec.make_rng("odd column").permutation(n)
    # For n = 2 with the small column last, the units do not affect even the unscaled methods.
    column_ranks = np.array([1, 0]) if n == 2 else column_ranks
    condition = 1.0
    if transform := spec.get("conditioning"):
        points, condition = transform(spec.make_rng("conditioning"), points), transform.condition
    if isinstance(shift := spec.get("offset", 0.0), tuple):
        rng, size = spec.make_rng("offset"), shift[0]
        max_product = choose(1e8 if spec.is_random else 1e9, 500)
        size = min(size, max_product / condition) if condition > 1 else size
        shift_mask = shift[1] == "all" or column_ranks == 0
        shift = shift_mask * size * rng.choice([-1, 1], n) * rng.uniform(0.5, 1.5, n)
        if size >= 10 and np.array_equal(points[:8], np.rint(points[:8])):
            shift = np.rint(shift)  # integers stay integers
    if np.ndim(units := spec.get("units", 1.0)) == 0:
        ratio = min(units, max(choose(1e5, 60) / condition, 3)) if condition > 1 else units
        units = ratio ** np.linspace(-0.5, 0.5, n)[column_ranks]
    points = points + np.resize(shift, n) if np.any(shift) else points
    factors = np.resize(units, n)
    if scale := spec.get("scale"):  # sums of squares must neither overflow nor underflow
        limit, largest = choose(1e140, 1e15), max(points.max(), -points.min()) * factors.max()
        factors = factors * np.clip(scale, condition / (limit * factors.min()), limit / largest)
    return points * factors if np.any(factors != 1) else points


def _make_scale_level(scale: float) -> Level:
    text = np.format_float_scientific(scale, trim="-", exp_digits=1).replace("+", "")
    description = f"the scale is {'small' if scale < 1 else 'large'} (here {text})"
    return Level("scale", f"times-{text}", scale, "scale", description=description)


def make_offset_level(size: float, columns: str = "all") -> Level:
    name = f"{size:g}-deviations".replace("e+0", "e")
    description = f"the mean is not 0 (here {size:,.10g} standard deviations out"
    if columns == "one":
        name += "-in-one-column"
        description += ", in one column"
    description += ")"
    return Level("offset", name, (size, columns), "offset", description=description)


def _make_units_level(ratio: float) -> Level:
    name = f"{ratio:g}-fold-units".replace("e+0", "e")
    description = f"the columns' scales differ (here {ratio:,.10g}-fold)"
    return Level("units", name, ratio, "units", description=description)


def make_small_column_level(exponent: int) -> Level:
    """Divide the first of four columns by 2^`exponent`, which keeps a diagonal covariance exact."""
    level, units = _make_units_level(2**exponent), np.array([2.0**-exponent, 1, 1, 1])
    return replace(level, name=f"{level.name}-in-one-column", value=units)


def _make_conditioning_level(condition: float, pattern: str) -> Level:
    name, value = f"{pattern}-{condition:g}", IllConditionedTransform(condition, pattern)
    description = f"the columns are correlated (here κ is about {condition:,.10g})"
    return Level("conditioning", name, value, "conditioning", description=description)


def _make_nearly_white_level(size: float, pattern: str) -> Level:
    name, value = f"{pattern}-within-{size:g}", NearlyWhiteTransform(size, pattern)
    description = f"the points are already {pattern} (here to within {size:g})"
    return Level("conditioning", name, value, "near-isotropy", description=description)


def _require_two_columns(level: Level) -> Level:
    """Mark a level at which correct code works only in the plane."""
    return replace(level, controlled_traits=("columns",))


def list_choices(precision: Precision) -> list[Choice]:
    """Return ranges that reach as far as correct code works in this precision."""
    choose = precision.choose
    scales = choose(
        [(1e-100, 1e-16), (1e-16, 1e-6), (1e-10, 0.1), (10, 1e20), (1e20, 1e100)],
        [(1e-14, 1e-6), (1e-8, 0.1), (10, 1e8), (1e8, 1e14)],
    )
    max_offset, max_condition = choose(5e7, 500), choose(3e4, 20)
    return [
        Choice(0.35, [LevelRange(_make_scale_level, *bounds) for bounds in scales]),
        Choice(0.25, [LevelRange(_make_units_level, *choose((10, 2e6), (3, 100)))]),
        Choice(0.15, [OFF_CENTER_LEVEL, LevelRange(make_offset_level, 1e-3, 3)]),
        Choice(0.25, [LevelRange(make_offset_level, choose(3, 10), max_offset)]),
        Choice(0.08, [LevelRange(partial(make_offset_level, columns="one"), 10, max_offset)]),
        Choice(
            0.2,
            [
                LevelRange(partial(_make_conditioning_level, pattern=pattern), 4, max_condition)
                for pattern in _PATTERNS
            ],
        ),
        Choice(
            0.08,
            [
                LevelRange(partial(_make_nearly_white_level, pattern=p), choose(1e-12, 1e-6), 0.03)
                for p in _NEARLY_WHITE_PATTERNS
            ],
        ),
        Choice(0.04, [_make_nearly_white_level(0, p) for p in _NEARLY_WHITE_PATTERNS[1:]]),
    ]


def list_families(precision: Precision) -> list[Family]:
    choose = precision.choose
    two_columns = [Level("columns", "2-columns", 2)]
    exponents = choose([-100, -30, -15, -8, -3, 3, 8, 15, 30, 100], [-14, -9, -6, -2, 2, 4, 8, 14])
    sizes = choose([10, 1e2, 1e3, 1e4, 1e6, 1e8, 1e9], [10, 30, 100, 300, 500])
    conditions = choose([30, 1e3, 2e4, 1e5], [5, 10, 20])
    extreme_units = [
        _require_two_columns(_make_units_level(ratio))
        for ratio in choose([1e3, 1e6, 3e7], [100, 1e3])
    ]
    return [
        Family(
            "scale",
            "an absolute ridge, floor or threshold, which is large relative to small values",
            make_case_specs(_make_scale_level(float(f"1e{power}")) for power in exponents),
        ),
        Family(
            "offset",
            "a one-pass covariance, E[xxᵀ] - μμᵀ, or a mean that is stored in too low a precision",
            make_case_specs(map(make_offset_level, sizes))
            + make_case_specs(
                [make_offset_level(size, "one") for size in sizes[2::2]], variants=[0, 2]
            )
            + make_case_specs(
                [make_offset_level(choose(5e5, 300), "one")], extreme_units[-1:], two_columns
            ),
        ),
        Family(
            "conditioning",
            "a relative ridge, or a pseudo-inverse that truncates a nonzero singular value",
            make_case_specs(
                [_make_conditioning_level(c, pattern) for c in conditions for pattern in _PATTERNS]
            )
            + make_case_specs(
                [_require_two_columns(_make_conditioning_level(choose(1e3, 40), "graded"))],
                two_columns,
                variants=range(6),
            )
            + make_case_specs(
                [
                    _require_two_columns(_make_conditioning_level(c, "graded"))
                    for c in choose([3e5, 2e6], [60])
                ],
                two_columns,
            ),
        ),
        Family(
            "units",
            "a ridge or a threshold that treats a column in small units as constant",
            make_case_specs(map(_make_units_level, choose([1e2, 1e4, 1e6], [10, 100])))
            + make_case_specs(extreme_units, two_columns)
            + make_case_specs(
                [_require_two_columns(_make_units_level(choose(1e7, 2e4)))],
                two_columns,
                [Level("rows", "4000-rows", 4000)],
                variants=[0, 5],
            ),
        ),
        Family(
            "near-isotropy",
            "centring or whitening is skipped when the points are nearly centred or white already",
            make_case_specs(
                [
                    _make_nearly_white_level(size, pattern)
                    for size in choose([1e-2, 1e-4, 1e-6, 1e-9, 0], [3e-2, 8e-3, 8e-4, 0])
                    for pattern in _NEARLY_WHITE_PATTERNS
                ],
                variants=[0, 5],
            ),
        ),
    ]
