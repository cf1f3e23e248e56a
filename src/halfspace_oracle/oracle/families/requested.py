"""Families that depend on the run: the user's sizes and data, and source code thresholds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...properties.contracts.solution import Precision
from ..runners.calls import Call
from .case_spec import (
    SHAPE_TRAITS,
    TRAITS,
    CaseSpec,
    Corpus,
    Family,
    Level,
    make_case_spec,
    make_case_specs,
)
from .coordinates import OFF_CENTER_LEVEL
from .sample import get_shape, make_column_level, make_row_level, make_size_level

SIZE_HINT = "a code path that is taken only at these sizes"
LARGE_ROW_COUNT = 100_000
MIN_OVERSIZED_ENTRIES, MAX_OVERSIZED_ENTRIES = 2_100_000, 9_000_000
MAX_THRESHOLD_ENTRIES = 3_500_000
"""The total cost budget of the `thresholds` family, in array entries."""


def choose_timed_k(column_count: int) -> int:
    return min(3, column_count - 1)


def make_sized_spec(m: int, n: int, variant: int = 0, k: int | None = None) -> CaseSpec:
    spec = make_case_spec([make_row_level(m), make_column_level(n)], variant)
    return spec.with_levels(OFF_CENTER_LEVEL, make_size_level("k", k or choose_timed_k(n)))


def make_size_family(
    sizes: Sequence[tuple[int, int]], precision: Precision, varies_k: bool
) -> Family:
    specs = [
        make_sized_spec(m, n, variant, k if varies_k else None)
        for m, n in dict.fromkeys(sizes)
        for variant, k in [(0, 1), (2, max(n // 2, 1)), (precision.choose(4, 1), None)]
    ]
    return Family("your-sizes", SIZE_HINT, specs, user_requested=True)


def infer_case_spec(call: Call, key: str) -> CaseSpec:
    """Decompose a call that has no spec into levels, so that it can be diagnosed."""
    inputs: Any = call.inputs
    m, n = inputs.shape
    mean, standard_deviations = inputs.points.mean(axis=0), inputs.points.std(axis=0)
    scale = np.exp(np.log(standard_deviations).mean())
    size_levels = [
        make_size_level(name, size) for name, size in inputs.settings.items() if name in TRAITS
    ]

    def draw_inputs(rng: np.random.Generator, spec: CaseSpec) -> Any:
        row_count, column_count = get_shape(spec)
        subsample = inputs.take(np.sort(rng.permutation(m)[:row_count]))
        points = ((subsample.points - mean) / standard_deviations)[:, :column_count]
        max_size = points.shape[1] - 1
        sizes = {level.trait: min(spec.get(level.trait, 1), max_size) for level in size_levels}
        return replace(subsample, points=points, **sizes)

    max_offset = np.abs(mean / standard_deviations).max()
    offset_text = f"the mean is up to {max_offset:.2g} standard deviations from 0"
    scale_ratio = standard_deviations.max() / standard_deviations.min()
    units_text = f"the columns' scales differ by a factor of {scale_ratio:.2g}"
    return CaseSpec(
        (
            Level("values", "its-values", draw_inputs, controlled_traits=("settings",)),
            *(make_row_level(m), make_column_level(n)),
            Level("offset", "its-offset", mean / standard_deviations, description=offset_text),
            Level("units", "its-units", standard_deviations / scale, description=units_text),
            Level(
                "scale", "its-scale", scale, description=f"the points have a scale of {scale:.2g}"
            ),
            Level("layout", call.layout, call.layout),
            *size_levels,
        ),
        key=key,
    )


def list_oversized_specs(constants: Iterable[float]) -> list[CaseSpec]:
    """Return cases beyond the corpus's sizes, in which a constant counts rows or entries.

    At four times the constant, each class or each of two threads has more entries than that.
    """
    shapes = {
        (math.ceil(factor * constant / columns) + 1, columns)
        for constant in constants
        for factor, columns in [(2, 2), (1, 8), (4.3, 8)]
        if constant.is_integer()
        and MIN_OVERSIZED_ENTRIES < factor * constant < MAX_OVERSIZED_ENTRIES
    }
    ascending_shapes = sorted(shapes, key=lambda shape: (math.prod(shape), shape))
    return [replace(make_sized_spec(*shape), is_random=True) for shape in ascending_shapes]


def make_threshold_family(corpus: Corpus, constants: Iterable[float]) -> Family:
    """Test both sides of each constant, as a count of rows, columns, entries or bytes, or as k.

    The cheapest cases come first, up to a total of `MAX_THRESHOLD_ENTRIES`.
    """
    size_arguments = [trait for trait in corpus.get_sizes(CaseSpec()) if trait not in SHAPE_TRAITS]
    specs: list[CaseSpec] = []
    for constant in (int(value) for value in constants if value >= 5 and value.is_integer()):
        row_counts = {
            constant - 1,
            constant,
            constant + 1,
            2 * constant,
            5 * constant // 2 + 1,
            constant // 4 + 1,
            constant // 16 + 1,
            constant // 32 + 1,
        }
        for m in sorted(m for m in row_counts if 24 <= m <= MAX_THRESHOLD_ENTRIES // 2):
            if m > LARGE_ROW_COUNT and m >= constant - 1:
                specs += make_case_specs([make_row_level(m)], [make_column_level(2)], variants=[4])
            else:
                specs += make_case_specs([make_row_level(m)], variants=[4, 2])
        for n in (constant, constant + 1) if 5 <= constant <= 600 else ():
            specs += make_case_specs([make_column_level(n)], variants=[0, 5])
            for trait in size_arguments:
                size_level = make_size_level(trait, n)
                specs += make_case_specs([make_column_level(n + 2)], [size_level], variants=[0])
    unique_specs = sorted({spec.key: spec for spec in specs}.values(), key=corpus.estimate_cost)
    cumulative_costs = np.cumsum([corpus.estimate_cost(spec) for spec in unique_specs])
    specs_within_budget = unique_specs[: np.searchsorted(cumulative_costs, MAX_THRESHOLD_ENTRIES)]
    return Family("thresholds", SIZE_HINT, specs_within_budget, has_fixed_cases=False)
