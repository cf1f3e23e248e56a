"""Draw cases with all their traits at once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...properties.contracts.solution import Precision
from .case_spec import (
    TRAITS,
    CaseSpec,
    Choice,
    Corpus,
    Family,
    Level,
    Stratum,
    make_case_spec,
)
from .sample import compute_min_row_count, get_shape, make_row_level

MASKING_TRAITS = ("units", "offset", "conditioning", "values", "earlier-calls")
"""These widen the tolerance, replace other levels or double the cost, so they stay rare."""


def group_choices(choices: Iterable[Choice]) -> dict[str, list[Choice]]:
    choices_by_trait = defaultdict(list)
    for choice in choices:
        choices_by_trait[choice.trait].append(choice)
    return dict(choices_by_trait)


def get_quantile_level(choices: Sequence[Choice], quantile: float) -> Level | None:
    """Map a number in [0, 1) to one trait's level, or to None for the baseline.

    A range is log-uniform.
    """
    for choice in choices:
        if quantile < choice.probability:
            index, position = divmod(quantile / choice.probability * len(choice.options), 1)
            option = choice.options[int(index)]
            if isinstance(option, Level):
                return option
            return option.get_level(option.low * (option.high / option.low) ** position)
        quantile -= choice.probability
    return None


def combine_levels(
    levels: Iterable[Level | None], variant: int, kept_levels: Iterable[Level] = ()
) -> CaseSpec:
    """Return a random case's spec. Of two incompatible `levels`, the earlier one is used.

    `kept_levels` are those of the traits that a level controls, in a case that is being mutated.
    """
    spec = CaseSpec()
    for level in filter(None, levels):
        present_traits = {other.trait for other in spec.levels}
        if level.trait not in present_traits | spec.controlled_traits and (
            present_traits.isdisjoint(level.controlled_traits)
        ):
            spec = spec.with_levels(level)
    spec = spec.with_levels(*kept_levels)
    if isinstance(row_count := spec.get("rows"), int):
        min_row_count = compute_min_row_count(get_shape(spec)[1])
        spec = (
            spec.with_levels(make_row_level(min_row_count)) if row_count < min_row_count else spec
        )
    spec = make_case_spec(sorted(spec.levels, key=lambda level: TRAITS.index(level.trait)), variant)
    return replace(spec, forces_variant=False, is_random=True)


def draw_specs(
    corpus: Corpus, stratum: Stratum, precision: Precision, rng: np.random.Generator
) -> list[CaseSpec]:
    """Draw a Latin hypercube: each trait's levels occur in their expected proportions."""
    count = stratum.case_count
    stratum_choices = group_choices(stratum.choices)
    choices = group_choices(corpus.list_choices(precision)) | stratum_choices
    columns = []
    for trait in sorted(choices, key=lambda trait: (trait != "rows", trait != "values")):
        quantiles = (rng.permutation(count) + rng.random(count)) / count
        if trait not in (*stratum_choices, *MASKING_TRAITS):
            probability = sum(choice.probability for choice in choices[trait])
            quantiles /= max(min(stratum.density, 0.9 / probability), 1)
        columns.append([get_quantile_level(choices[trait], q) for q in quantiles.tolist()])
    return [
        combine_levels(levels, index % corpus.variant_count)
        for index, levels in enumerate(zip(*columns, strict=True))
    ]


def draw_families(
    corpus: Corpus,
    hints: Mapping[str, str],
    strata: Sequence[Stratum],
    precision: Precision,
    seed: int,
) -> list[Family]:
    """Draw each stratum's cases, and partition them into the families that `hints` names."""
    rng, specs_by_family = CaseSpec(seed=seed).make_rng("random cases"), defaultdict(dict)
    for stratum in strata:
        for spec in draw_specs(corpus, stratum, precision, rng):
            specs_by_family[corpus.classify(spec)][spec.key] = spec
    return [
        Family(name, hint, list(specs_by_family[name].values()), has_fixed_cases=False)
        for name, hint in hints.items()
        if name in specs_by_family
    ]
