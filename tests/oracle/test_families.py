"""The corpus: its coverage, its determinism, and the fraction of it that is judged."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from implementations.evaluation import build_family_cases, evaluate_all_families, list_families

from halfspace_oracle.oracle import Status
from halfspace_oracle.oracle.families import get_corpus
from halfspace_oracle.properties.contracts import CONTRACTS
from halfspace_oracle.properties.contracts.contrastive import CANDIDATES
from halfspace_oracle.properties.contracts.solution import FLOAT64, Precision

SHARED_FAMILIES = (
    "basic repeated-calls layout scale units offset conditioning near-isotropy distribution "
    "few-rows columns rows row-order large-and-hard eigengap exact-structure "
)
DOCUMENTED_FAMILIES = {
    "spectral": SHARED_FAMILIES + "k spectrum class-balance",
    "contrastive": SHARED_FAMILIES
    + "alphas strong-weights weak-weights far-points mass-rule large-rules "
    "gap-search close-race mirrored zero-mean",
}
parametrize_algorithm = pytest.mark.parametrize("contract", DOCUMENTED_FAMILIES)


@parametrize_algorithm
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_released_family_names_exist_and_ids_are_unique(contract, precision):
    families = list_families(contract, Precision(precision))
    assert {family.name for family in families} >= set(DOCUMENTED_FAMILIES[contract].split())
    ids = [(family.name, spec.key) for family in families for spec in family.specs]
    assert len(set(ids)) == len(ids) > 600


@parametrize_algorithm
def test_random_cases_combine_every_three_traits_and_depend_on_the_seed(contract):
    def list_random_specs(seed):
        families = get_corpus(CONTRACTS[contract]).list_families(FLOAT64, seed)
        return [spec for family in families if not family.has_fixed_cases for spec in family.specs]

    specs = list_random_specs(0)
    trait_sets = [{level.trait for level in spec.levels} for spec in specs]
    traits = set().union(*trait_sets)
    assert len(traits) == 12
    for triple in combinations(traits, 3):
        assert any(trait_set.issuperset(triple) for trait_set in trait_sets), triple
    assert len({spec.key for spec in specs} & {spec.key for spec in list_random_specs(1)}) < 10


@parametrize_algorithm
def test_inputs_depend_on_seed_but_not_tolerance(contract):
    build = get_corpus(CONTRACTS[contract]).build
    for spec in [family.specs[0] for family in list_families(contract, FLOAT64)][:-2]:
        original_points, points_with_tolerance, points_with_other_seed = (
            build(changed)[-1].inputs.points
            for changed in (
                spec,
                replace(spec, precision=Precision(stopping_error=1e-4)),
                replace(spec, seed=1),
            )
        )
        assert np.array_equal(original_points, points_with_tolerance)
        assert not np.array_equal(original_points, points_with_other_seed)


@pytest.mark.parametrize("contract", ["spectral", "contrastive", "whiten"])
@pytest.mark.parametrize(("precision", "fraction"), [("float64", 0.98), ("float32", 0.95)])
def test_judged_fraction_of_corpus_is_high(contract, precision, fraction):
    def fit(*arguments):
        return CONTRACTS[contract].reference(*arguments)

    fit.precision = precision
    cases = [
        case
        for group in evaluate_all_families(contract, fit, max_entries=1e5)
        for case in group.cases
    ]
    assert sum(case.status is Status.PASSED for case in cases) >= fraction * len(cases)


def test_near_ties_have_requested_winner_and_margin():
    for case in build_family_cases("contrastive", "close-race", 0, FLOAT64):
        rival_offset, margin_difference = (
            case.spec.key.split("race-")[1].split("_")[0].split("-by-")
        )
        candidate_index = case.spec.variant
        first, second, _ = sorted(case.solution.candidates, key=lambda c: -c.margin)
        assert (first.name, second.name) == (
            CANDIDATES[candidate_index],
            CANDIDATES[(candidate_index + int(rival_offset)) % 3],
        )
        assert first.margin - second.margin == pytest.approx(float(margin_difference), rel=0.5)


@pytest.mark.parametrize("contract", ["spectral", "contrastive", "whiten"])
def test_reference_matches_high_precision_on_large_offsets(contract):
    contract_definition = CONTRACTS[contract]
    for case in build_family_cases(contract, "offset", 0, FLOAT64)[::7]:
        inputs = case.calls[-1].inputs
        outputs = contract_definition.wrap_function(contract_definition.reference)(inputs)
        assert contract_definition.solve(inputs, high_precision=True).measure(outputs).ratio < 0.05
