"""The corpus of a contract that takes a sample: case generation, and the shared families."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from numpy.random import Generator

from ...properties.contracts.solution import Precision
from ...utils.validation import Array
from ..runners.calls import Call
from . import coordinates
from .case_spec import (
    VARIANT_COUNT,
    CaseSpec,
    Choice,
    Corpus,
    Family,
    GroundTruthModel,
    Level,
    make_case_spec,
    make_case_specs,
)
from .coordinates import COORDINATE_TRAITS, OFF_CENTER_LEVEL, apply_coordinates, mix_columns
from .random_cases import draw_families
from .row_orders import INWARDS, OUTWARDS, compute_squared_norms, list_row_order_levels
from .sample import (
    EARLIER_CALL_LEVELS,
    LAYOUT_LEVELS,
    get_shape,
    make_column_level,
    make_row_level,
    make_spare_rows_level,
)
from .sizes import SIZE_CHOICES, STRATA
from .values import Draw, ExactDraw, make_value_levels


def _keep_one_variant(family: Family) -> Family:
    """Keep one variant of each case, in rotation. The random cases try the others."""
    specs_by_levels = groupby(family.specs, lambda spec: spec.levels)
    variants = [list(specs) for _, specs in specs_by_levels]
    return replace(family, specs=[specs[i % len(specs)] for i, specs in enumerate(variants)])


LARGEST_SHAPES = (270_001, 4), (1_048_583, 2)
_DEGENERATE_START_NAMES = "late-column", "repeated-first-row"
_RANDOM_FAMILY_HINTS = frozendict(
    {
        "pairs": "a bug that requires several traits at once",
        "large-and-hard": "a code path for large inputs adds a ridge or an approximation",
        "large-rules": "a code path for large inputs has different weights or min_mass",
    }
)


def _make_long_sums_family(value_levels: Mapping[str, Level]) -> Family:
    offset = replace(coordinates.make_offset_level(2e3), family="")
    # Equal terms round in the same direction, so their sum drifts fastest.
    two_valued = [value_levels[name] for name in ("one-hot", "zeros-and-ones")]
    return Family(
        "long-sums",
        "a sum is taken row by row in float32, which drifts on many rows",
        make_case_specs(map(make_row_level, [100_001, 400_001]), [offset], variants=[0])
        + make_case_specs([make_row_level(70_001)], two_valued),
    )


def _make_few_rows_family(precision: Precision) -> Family:
    return Family(
        "few-rows",
        "a shortcut, or a small-sample correction, for m only slightly above n",
        make_case_specs(
            map(make_spare_rows_level, (3, 4, 9)),
            [None, *map(make_column_level, precision.choose([2, 20], [2]))],
            variants=[3, 5],
        )
        + make_case_specs([make_row_level(120)], [make_column_level(70)], variants=[3, 5]),
    )


@dataclass(eq=False)
class SampleCorpus(Corpus):
    """The fields hold what is specific to one contract. The methods add the shared families."""

    takes_sample = True

    draw_latent: Draw
    """Draws the baseline inputs, with their structure along the first axes."""
    compute_sort_key: Callable[[Any], Array] = compute_squared_norms
    """Returns the key by which real data for this contract would be sorted."""
    apply_settings: Callable[[Generator, CaseSpec, Callable[[], Any]], Any] = lambda _, __, draw: (
        draw()
    )
    """Calls the draw function one or more times, and applies the contract's settings."""
    list_default_levels: Callable[[int], Sequence[Level]] = lambda _: ()
    """For a variant, the levels of the traits that a spec does not set."""
    earlier_call_levels: Sequence[Level] = ()
    """The earlier calls that differ in one of the contract's other arguments."""
    list_contract_choices: Callable[[Precision], Sequence[Choice]] = lambda _: ()
    list_contract_families: Callable[[Precision], Sequence[Family]] = lambda _: ()
    get_contract_sizes: Callable[[CaseSpec], dict[str, int]] = lambda _: {}
    """Returns the value of each integer argument that is also a trait, such as `k`."""
    largest_case_levels: Sequence[Sequence[Level]] = ((), ())
    """The other levels of the case with each of `LARGEST_SHAPES`."""
    models: Sequence[GroundTruthModel] = ()
    _family_cache: dict[object, list[Family]] = field(default_factory=dict, init=False)

    def list_families(self, precision: Precision, seed: int = 0) -> list[Family]:
        if (key := (precision, seed)) not in self._family_cache:
            self._family_cache[key] = [
                *self._build_families(precision),
                *draw_families(self, _RANDOM_FAMILY_HINTS, STRATA, precision, seed),
            ]
        return self._family_cache[key]

    def estimate_cost(self, spec: CaseSpec) -> int:
        m, n = get_shape(spec)
        return m * n + n**3 // 30 + 30_000

    def classify(self, spec: CaseSpec) -> str:
        if math.prod(get_shape(spec)) <= 20_000:
            return "pairs"
        return "large-rules" if spec.get("settings") else "large-and-hard"

    def get_sizes(self, spec: CaseSpec) -> dict[str, int]:
        m, n = get_shape(spec)
        return {"rows": m, "columns": n, **self.get_contract_sizes(spec)}

    def _draw_baseline(self, rng: Generator, spec: CaseSpec) -> Any:
        inputs = self.draw_latent(rng, spec)
        return replace(inputs, points=mix_columns(rng, inputs.points))

    def build(self, spec: CaseSpec) -> tuple[Call, ...]:
        rng, draw = spec.make_rng("sample"), spec.get("values", self._draw_baseline)
        inputs = self.apply_settings(rng, spec, lambda: draw(rng, spec))
        if order := spec.get("row-order"):
            inputs = inputs.take(order(inputs))
        call_inputs = [replace(inputs, points=apply_coordinates(inputs.points, spec))]
        if change := spec.get("earlier-calls"):
            call_inputs.insert(0, change(spec.make_rng("earlier call"), call_inputs[0]))
        rounded = (
            replace(inputs, points=spec.precision.round(inputs.points)) for inputs in call_inputs
        )
        return tuple(Call(inputs, spec.get("layout", "C")) for inputs in rounded)

    def list_choices(self, precision: Precision) -> list[Choice]:
        orders = list_row_order_levels(self.compute_sort_key)
        values = make_value_levels(self.draw_latent)
        tail_levels = [values.pop(name) for name in ("heavy-tails", "outlier")]
        exact_values = [level for level in values.values() if isinstance(level.value, ExactDraw)]
        return [
            *SIZE_CHOICES,
            Choice(0.13, LAYOUT_LEVELS[:1]),
            Choice(0.15, LAYOUT_LEVELS[1:]),
            Choice(0.2, [order for order in orders if order not in (OUTWARDS, INWARDS)]),
            Choice(0.22, [OUTWARDS, INWARDS]),
            Choice(0.12, [*EARLIER_CALL_LEVELS, *self.earlier_call_levels]),
            Choice(0.08, tail_levels),
            Choice(0.15, list(values.values())),
            Choice(0.03, [values[name] for name in _DEGENERATE_START_NAMES]),
            # A change of coordinates would destroy these values.
            Choice(
                0.17,
                [replace(level, controlled_traits=COORDINATE_TRAITS) for level in exact_values],
            ),
            *coordinates.list_choices(precision),
            *self.list_contract_choices(precision),
        ]

    def _build_families(self, precision: Precision) -> list[Family]:
        single_trait_families = [
            *self._list_call_families(),
            *map(_keep_one_variant, coordinates.list_families(precision)),
            *map(_keep_one_variant, self._list_size_families()),
            *self.list_contract_families(precision),
            *precision.choose([], [_make_long_sums_family(make_value_levels(self.draw_latent))]),
            _make_few_rows_family(precision),  # last, since few rows also affect other traits
        ]
        baseline_specs = make_case_specs(variants=range(VARIANT_COUNT))
        shapes = [(24, 2), (40, 3), (90, 5), (500, 9)]
        small_specs = [
            spec
            for m, n in shapes
            for spec in make_case_specs(
                [make_row_level(m)], [make_column_level(n)], variants=range(6)
            )
        ]
        hint = "a step of the definition is missing or different, or the precision is too low"
        return [
            Family("basic", hint, baseline_specs + self._add_default_levels(small_specs)),
            *(
                replace(family, specs=self._add_default_levels(family.specs))
                for family in single_trait_families
            ),
        ]

    def _add_default_levels(self, specs: Sequence[CaseSpec]) -> list[CaseSpec]:
        def add_defaults(spec: CaseSpec) -> CaseSpec:
            assigned_traits = {level.trait for level in spec.levels} | spec.controlled_traits
            keeps_origin = isinstance(spec.get("values"), ExactDraw)
            keeps_origin |= isinstance(spec.get("conditioning"), coordinates.NearlyWhiteTransform)
            default_levels = [
                *self.list_default_levels(spec.variant),
                *([] if keeps_origin else [OFF_CENTER_LEVEL]),
            ]
            return spec.with_levels(
                *(level for level in default_levels if level.trait not in assigned_traits)
            )

        return list(map(add_defaults, specs))

    def _list_call_families(self) -> list[Family]:
        return [
            Family(
                "repeated-calls",
                "a cache, a warm start or a buffer carries over from an earlier call",
                make_case_specs([*EARLIER_CALL_LEVELS, *self.earlier_call_levels], variants=[3, 5]),
            ),
            Family(
                "layout",
                "the code assumes one memory order, or works in place on some orders",
                make_case_specs(LAYOUT_LEVELS, variants=[0, 5]),
            ),
        ]

    def _list_size_families(self) -> list[Family]:
        values = make_value_levels(self.draw_latent)
        # Only on many rows do integer sums overflow, and does code sample the first rows.
        long_values = [values[name] for name in ("bytes", *_DEGENERATE_START_NAMES)]
        integers = [level for name, level in values.items() if name.endswith("integers")]
        round_counts = [128, 256, 1000, 1024, 4096, 10_000]
        off_round_counts = [129, 257, 321, 513, 1001, 1025, 2049, 4097, 5003, 8193, 10_001]
        large_counts = [16_385, 32_769, 65_536, 65_537, 131_073]
        return [
            Family(
                "rows",
                "the last block is dropped or misweighted, or large inputs take an inexact path",
                make_case_specs(
                    map(make_row_level, sorted(round_counts + off_round_counts)), variants=[2, 4]
                )
                + [
                    make_case_spec([make_row_level(m), make_column_level(3)], i % VARIANT_COUNT)
                    for i, m in enumerate(large_counts)
                ]
                + [
                    make_case_spec([make_row_level(m), make_column_level(n), *levels], 4)
                    for (m, n), levels in zip(LARGEST_SHAPES, self.largest_case_levels, strict=True)
                ],
            ),
            Family(
                "columns",
                "a fixed-size buffer, or an iterative or randomised solver for larger n",
                make_case_specs(map(make_column_level, [2, 3, 7, 8, 16, 17, 25, 32, 33, 64, 65]))
                + make_case_specs(map(make_column_level, [33, 65]), variants=[3, 4, 5])
                + make_case_specs(map(make_column_level, [101, 129]), variants=[0, 5])
                + [
                    make_case_spec([make_column_level(n)], variant)
                    for n, variant in [(256, 2), (257, 3)]
                ],
            ),
            Family(
                "row-order",
                "blocks are merged incorrectly, or the first rows are assumed to be representative",
                make_case_specs(list_row_order_levels(self.compute_sort_key)),
            ),
            Family(
                "distribution",
                "outliers are clipped, repeats dropped, or special values take another code path",
                make_case_specs(values.values(), variants=[0, 2, 4])
                + make_case_specs(values.values(), [make_column_level(33)], variants=[0, 2])
                + make_case_specs(long_values, [make_row_level(70_001)], [make_column_level(2)])
                + make_case_specs(integers, [make_row_level(20_001)], [make_column_level(2)]),
            ),
        ]
