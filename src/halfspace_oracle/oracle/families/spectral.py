"""Cases for Spectral-Subspace."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from ...properties.contracts.solution import Outputs, Precision
from ...properties.contracts.spectral import SpectralInputs
from ...properties.strategies.exact_samples import draw_isotropic_points, draw_sample_with_variances
from ...reference import AffineMap, principal_angles, product_design
from ...utils.validation import Array
from .case_spec import (
    CaseSpec,
    Choice,
    Family,
    GroundTruthModel,
    Level,
    LevelRange,
    make_case_specs,
)
from .coordinates import make_small_column_level, mix_columns
from .sample import (
    get_shape,
    has_weak_structure,
    make_column_level,
    make_earlier_call_level,
    make_row_level,
)
from .sample_corpus import SampleCorpus
from .values import ExactDraw, draw_orthogonal_design


def _choose_positive_count_and_k(spec: CaseSpec, fraction: float = 0.5) -> tuple[int, int]:
    """Return the positive count, and the k closest to the spec's that has a unique solution."""
    (m, n), k = get_shape(spec), spec.get("k", 1)
    k = k if isinstance(k, int) else k(n)
    positive_count = int(
        np.clip(spec.get("class-balance", lambda *_: round(m * fraction))(m, n), 2, m - 1)
    )
    # Few positives leave variances of zero, and few negatives leave variances that are equal.
    return positive_count, min(max(k, n - positive_count + 1), m - positive_count, n - 1)


def _draw_latent_inputs(rng: Generator, spec: CaseSpec) -> SpectralInputs:
    (m, n), (count, k) = get_shape(spec), _choose_positive_count_and_k(spec, rng.uniform(0.4, 0.6))
    points = rng.standard_normal((m, n))
    if has_weak_structure(spec) and count < 0.9 * m:
        # The positives are the points that lie deepest in an orthant.
        depth = (points[:, :k] + rng.uniform(0, 0.5, k)).max(axis=1)
        positive_mask = depth <= np.partition(depth, count - 1)[count - 1]
    else:
        # The positives have low variance on k axes, and the negatives compensate for it.
        positive_mask, fraction = rng.permutation(m) < count, count / m
        positive_scales = rng.uniform(0.1, 0.25, k)
        points[:, :k] *= np.where(
            positive_mask[:, None], positive_scales, np.sqrt(1 / (1 - fraction))
        )
        points += np.outer(positive_mask - fraction, rng.standard_normal(n) * 0.7 / np.sqrt(n))
    return SpectralInputs(points, np.where(positive_mask, 1, -1), k)


def _make_k_level(name: str, value: int | Callable[[int], int]) -> Level:
    return Level("k", f"k-{name}", value, "k")


def _make_k_fraction_level(fraction: float) -> Level:
    return _make_k_level(f"{fraction:g}-of-n", lambda n: max(round(fraction * n), 1))


def _make_class_size_level(label: str, fraction: float) -> Level:
    positive_fraction = fraction if label == "positive" else 1 - fraction
    return _make_balance_level(f"{fraction:g}-{label}", lambda m, _: round(positive_fraction * m))


def _make_balance_level(name: str, positive_count: Callable[[int, int], int]) -> Level:
    return Level("class-balance", name, positive_count, "class-balance")


def _make_spectrum_level(
    name: str, family: str, make_variances: Callable[[int, int], Array]
) -> Level:
    """Return a level whose positives have the whitened variances `make_variances(n, k)`."""

    def draw_inputs(rng: Generator, spec: CaseSpec) -> SpectralInputs:
        m, n = get_shape(spec)
        _, k = _choose_positive_count_and_k(spec.remove_traits("class-balance"))
        target_variances = np.asarray(make_variances(n, k), dtype=float)
        positive_count = max(int(m * min(0.6, 0.7 / target_variances.max())), n + 1)
        points, labels = draw_sample_with_variances(
            rng, positive_count, m - positive_count, target_variances
        )
        return SpectralInputs(mix_columns(rng, points), labels, k)

    return Level("values", name, draw_inputs, family, controlled_traits=("class-balance",))


def _make_eigengap_level(gap: float) -> Level:
    def make_variances(n: int, k: int) -> Array:
        return np.append(np.linspace(0.5, 0.2, k), np.linspace(0.5 + gap, 1.1, n - k))

    return _make_spectrum_level(f"gap-{gap:g}", "eigengap", make_variances)


def _make_two_group_level(name: str, low: float, high: float) -> Level:
    """Return a level with k variances in [low, 2 low], and the others in [high, 4/3 high]."""

    def make_variances(n: int, k: int) -> Array:
        return np.append(low * np.linspace(1, 2, k), high * np.linspace(1, 4 / 3, n - k))

    return _make_spectrum_level(name, "spectrum", make_variances)


def _make_ties_level(name: str, matrix: Callable[[Generator, int], Array]) -> Level:
    """Return a level with ties that do not affect the solution, whose basis has exact zeros."""

    def draw_inputs(rng: Generator, spec: CaseSpec) -> SpectralInputs:
        n, k = get_shape(spec)[1], _choose_positive_count_and_k(spec)[1]
        relevant_points, labels = draw_sample_with_variances(rng, k + 3, k + 4, [0.4] * k)
        affine = AffineMap(matrix(rng, n), np.zeros(n))
        points, labels, _ = product_design(
            relevant_points, labels, draw_isotropic_points(rng, n + 4, n - k), affine
        )
        return SpectralInputs(points, labels, k)

    controlled_traits = "rows", "columns", "class-balance"
    return Level("values", name, ExactDraw(draw_inputs), "exact-structure", controlled_traits)


_GRID_MAGNITUDES = np.array([[7, 1], [5, 5], [1, 7]])
"""A column's magnitudes in alternate groups of negatives and positives. Row 0 is a normal's."""
_EXACT_GRID_MAGNITUDES = np.array([[1, 1, 3, 1, 3, 1, 3, 1], [2] * 8, [1, 3, 1, 3, 1, 3, 1, 1]])
"""Each has the variance 4, so that whitening has no rounding error."""


def _make_grid_level(name: str, max_unit: int) -> Level:
    """Return a level whose covariances are exactly diagonal, with k random axes as the normals."""

    def draw_inputs(rng: Generator, spec: CaseSpec) -> SpectralInputs:
        (m, n), k = get_shape(spec), _choose_positive_count_and_k(spec)[1]
        patterns = _EXACT_GRID_MAGNITUDES if max_unit == 1 and m >= 16 * n else _GRID_MAGNITUDES
        pattern_indices = np.where(rng.permutation(n) < k, 0, rng.choice([1, 1, 2], n))
        units = rng.integers(1, max_unit, n, endpoint=True)
        points, groups = draw_orthogonal_design(rng, m, patterns[pattern_indices].T * units)
        return SpectralInputs(points, 2 * (groups % 2) - 1, k)

    return Level("values", name, ExactDraw(draw_inputs), "exact-structure", ("class-balance",))


def _draw_labelled_grid(rng: Generator, spec: CaseSpec) -> SpectralInputs:
    """Draw a sample whose covariance is exactly diagonal, while the positives' is not.

    Any method whitens it, however much the columns' units differ.
    """
    (m, n), k = get_shape(spec), _choose_positive_count_and_k(spec)[1]
    points = draw_orthogonal_design(rng, m, rng.integers(1, 4, (4, n)))[0]
    depths = np.sum((points @ rng.standard_normal((n, k))) ** 2, axis=1) * rng.uniform(1, 2, m)
    return SpectralInputs(points, np.where(depths < np.median(depths), 1, -1), k)


def _make_diagonal_rotation(_: Generator, n: int) -> Array:
    matrix = np.eye(n)
    matrix[:2, :2] = np.array([[1, 1], [-1, 1]]) / np.sqrt(2)
    return matrix


_K_ALL_BUT_1 = _make_k_level("all-but-1", lambda n: n - 1)
_K_HALF = _make_k_level("half", lambda n: max(n // 2, 1))
_K_UP_TO_3 = _make_k_level("up-to-3", 3)
_GRID_LEVELS = [_make_grid_level("grid", 5), _make_grid_level("even-grid", 1)]
_LABELLED_GRID = Level(
    "values", "labelled-grid", ExactDraw(_draw_labelled_grid), "exact-structure", ("class-balance",)
)
_DEFAULT_K_LEVELS = [_K_ALL_BUT_1, _K_HALF, _K_UP_TO_3]
_BALANCE_LEVELS = [
    _make_balance_level("fewer-positives-than-columns", lambda m, n: max(3, n // 2)),
    _make_balance_level("few-positives", lambda m, n: n + 3),
    _make_balance_level("2-negatives", lambda m, n: m - 2),
    _make_balance_level("95-percent-positive", lambda m, n: m - m // 20),
    _make_balance_level("round-count", lambda m, n: 2 ** ((m - 1).bit_length() - 1)),
    _make_balance_level("2-positives", lambda m, n: 2),
    _make_balance_level("as-many-positives-as-columns", lambda m, n: n),
    _make_balance_level("one-positive-to-spare", lambda m, n: n + 1),
    _make_balance_level("5-percent-positive", lambda m, n: m // 20),
    _make_balance_level("exactly-half", lambda m, n: m // 2),
    _make_balance_level("1-negative", lambda m, n: m - 1),
]
_EARLIER_CALL_LEVELS = [
    make_earlier_call_level(
        "other-labels",
        lambda rng, inputs: replace(inputs, labels=rng.permutation(inputs.labels)),
    ),
    replace(
        make_earlier_call_level(
            "opposite-labels", lambda _, inputs: replace(inputs, labels=-inputs.labels)
        ),
        controlled_traits=("class-balance",),  # the earlier call needs enough positives
    ),
    make_earlier_call_level(
        "a-larger-k", lambda _, inputs: replace(inputs, k=min(inputs.k + 1, inputs.shape[1] - 1))
    ),
    make_earlier_call_level(
        "a-smaller-k", lambda _, inputs: replace(inputs, k=max(inputs.k - 1, 1))
    ),
]
_FLAT_SPECTRUM = _make_two_group_level("flat", 0, 0.4)
_WIDE_SPECTRUM = _make_two_group_level("all-above-1", 1.05, 2.2)


_UNEVEN_SPECTRUM = _make_spectrum_level(
    "uneven",
    "spectrum",
    lambda n, k: np.append(np.linspace(0.01, 0.75, k), np.linspace(0.95, 1.1, n - k)),
)


def _list_choices(precision: Precision) -> list[Choice]:
    choose = precision.choose
    class_sizes = [
        LevelRange(partial(_make_class_size_level, label), 1e-3, 0.45)
        for label in ("positive", "negative")
    ]
    thin_spectra = LevelRange(
        lambda variance: _make_two_group_level(f"all-near-{variance:g}", variance, 4 * variance),
        *choose((1e-8, 0.1), (1e-2, 0.1)),
    )
    return [
        Choice(0.6, [*_DEFAULT_K_LEVELS, LevelRange(_make_k_fraction_level, 0.05, 1)]),
        Choice(0.22, class_sizes),
        Choice(0.18, _BALANCE_LEVELS),
        Choice(0.09, [LevelRange(_make_eigengap_level, choose(1e-8, 3e-3), 0.2)]),
        Choice(0.09, [_FLAT_SPECTRUM, _WIDE_SPECTRUM, _UNEVEN_SPECTRUM, thin_spectra]),
        Choice(0.05, _GRID_LEVELS),
    ]


def _list_families(precision: Precision) -> list[Family]:
    choose = precision.choose
    spectra = [
        *(_FLAT_SPECTRUM, _WIDE_SPECTRUM, _UNEVEN_SPECTRUM),
        _make_spectrum_level(
            "one-wide", "spectrum", lambda n, k: np.append(np.linspace(0.6, 1, n - 1), 4)
        ),
        _make_spectrum_level("one-zero", "spectrum", lambda n, k: np.linspace(0, 1, n)),
        _make_spectrum_level(
            "one-thin", "spectrum", lambda n, k: np.linspace(choose(1e-13, 1e-6), 1, n)
        ),
        _make_spectrum_level(
            "graded", "spectrum", lambda n, k: np.geomspace(choose(1e-9, 1e-3), 1, n)
        ),
        *(
            _make_two_group_level(f"all-near-{v:g}", v, 4 * v)
            for v in choose([1e-4, 1e-8, 1e-9], [1e-2])
        ),
    ]
    tie_matrices = {
        "ties-on-first-axes": lambda _, n: np.eye(n),
        "ties-on-last-axes": lambda _, n: np.eye(n)[::-1],
        "ties-near-axes": lambda rng, n: (
            np.diag(np.linspace(1, 2, n)) + rng.normal(0, 1e-10, (n, n))
        ),
        "ties-on-a-diagonal": _make_diagonal_rotation,
    }
    k_levels = [_make_k_level(str(k), k) for k in (2, 3, 4, 5, 6, 9, 17, 33, 39)]
    even_spectrum = _make_spectrum_level(
        "even-spectrum", "k", lambda n, k: np.linspace(0.02, 1.1, n)
    )
    gaps = choose([1e-1, 1e-2, 1e-3, 1e-5, 1e-7, 1e-9], [1e-1, 3e-2, 1e-2, 3e-3])
    return [
        Family(
            "k",
            "k is ignored, capped or inferred, or the largest variances are selected",
            make_case_specs(k_levels[:2], variants=[0, 3])
            + make_case_specs(
                k_levels[:5], [make_column_level(7)], [None, even_spectrum], variants=[3]
            )
            + make_case_specs(
                k_levels[4:], [make_column_level(40)], [None, even_spectrum], variants=[0]
            )
            + make_case_specs(
                _DEFAULT_K_LEVELS, [make_column_level(130)], [_UNEVEN_SPECTRUM], variants=[0]
            ),
        ),
        Family(
            "class-balance",
            "an economy SVD drops the null space, the classes are swapped by size, "
            "or a few positives are found by subtracting the negatives from the total",
            make_case_specs(_BALANCE_LEVELS, [None, make_column_level(7)], variants=[0, 5])
            + make_case_specs(
                [_make_balance_level("3-positives", lambda m, n: 3)],
                [make_row_level(70_001)],
                variants=[2],
            ),
        ),
        Family(
            "spectrum",
            "variances are filtered, inverted, or ranked by their distance from 1",
            make_case_specs(spectra),
        ),
        Family(
            "eigengap",
            "an iteration stops too early, or near-equal variances are treated as equal",
            make_case_specs(
                map(_make_eigengap_level, gaps), [None, make_column_level(24)], variants=[0, 2]
            ),
        ),
        Family(
            "exact-structure",
            "equal variances, or exact zeros in the basis, break the solver",
            make_case_specs(_make_ties_level(name, matrix) for name, matrix in tie_matrices.items())
            + make_case_specs(
                _GRID_LEVELS, [None, *map(make_column_level, [2, 70])], variants=[0, 2]
            )
            + make_case_specs(
                _GRID_LEVELS,
                [make_column_level(3)],
                [_make_k_level(str(k), k) for k in (1, 2)],
                variants=range(5),
            )
            + make_case_specs(
                [_LABELLED_GRID],
                map(make_small_column_level, choose([24], [11, 14, 23])),
                variants=[1, 2],
            ),
        ),
    ]


def _draw_orthant_inputs(offsets: list[float], rng: Generator, m: int, n: int) -> SpectralInputs:
    points, k = rng.standard_normal((m, n)), min(len(offsets), n - 1)
    return SpectralInputs(points, np.where((points[:, :k] < offsets[:k]).all(axis=1), 1, -1), k)


def _measure_error(outputs: Outputs, matrix: Array, _: Array) -> float:
    """Return the RMS sine of the principal angles to the true normal subspace."""
    (basis,) = outputs
    sines = np.sin(principal_angles(matrix @ basis, np.eye(*basis.shape)))
    return float(np.sqrt(np.mean(sines**2)))


CORPUS = SampleCorpus(
    _draw_latent_inputs,
    compute_sort_key=lambda inputs: inputs.labels,
    list_default_levels=lambda variant: [
        [],
        [_K_ALL_BUT_1],
        [_K_HALF],
        [],
        [_K_UP_TO_3],
        [_K_UP_TO_3],
    ][variant],
    list_contract_choices=_list_choices,
    earlier_call_levels=_EARLIER_CALL_LEVELS,
    list_contract_families=_list_families,
    get_contract_sizes=lambda spec: {"k": _choose_positive_count_and_k(spec)[1]},
    models=[
        GroundTruthModel("halfspace", partial(_draw_orthant_inputs, [0.3]), _measure_error),
        GroundTruthModel("orthant", partial(_draw_orthant_inputs, [0.5, 0.7, 0.9]), _measure_error),
    ],
)
