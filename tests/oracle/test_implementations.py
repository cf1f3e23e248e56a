"""Every mutant fails the oracle, and every correct implementation passes."""

import math

import implementations
import numpy as np
import pytest
from implementations import steps
from implementations.evaluation import (
    build_family_cases,
    evaluate_all_families,
    find_first_failure,
    list_families,
    make_evaluator,
)
from implementations.spectral import pcas

from halfspace_oracle.oracle import GroupResult, Status, assert_spectral, check
from halfspace_oracle.properties.contracts import CONTRACTS
from halfspace_oracle.properties.contracts.solution import Precision

CORRECT_VARIANTS = implementations.list_variants("correct")
MUTANTS = implementations.list_variants("mutants")
FLOAT32 = Precision("float32")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # an overflow alone is no detection
@pytest.mark.parametrize("target", MUTANTS)
def test_mutant_fails(target):
    contract, mutant = MUTANTS[target]
    if not find_first_failure(contract, mutant, interleave=True):
        report = check(contract, mutant, precision=mutant.precision, exitfirst=True)
        assert report.objections[0] in ("failed in thresholds", "failed in search")


@pytest.mark.parametrize("target", CORRECT_VARIANTS)
def test_correct_implementation_passes_with_margin(target, context):
    subset_options = context.pick(
        {"max_entries": 10_000, "case_stride": 3}, {"max_entries": math.inf}
    )
    groups = evaluate_all_families(*CORRECT_VARIANTS[target], **subset_options)
    assert [group.failure for group in groups if group.failed] == []
    assert max(group.worst_ratio for group in groups if group.judged) < 0.6


def test_rounding_of_each_entry_passes_on_discrete_data_with_an_offset():
    """The positives share their first entry, so methods that centre first make no error."""
    points = np.maximum(np.random.default_rng(0).standard_normal((32, 2)), 0) + 3e7
    labels = np.where(points[:, 0] == 3e7, 1, -1)
    _, fit = CORRECT_VARIANTS["implementations.spectral.correct:leverage"]
    assert assert_spectral(fit(points, labels, 1), points, labels, 1) < 0.6


def test_name_error_in_mutant_does_not_count_as_detection():
    with pytest.raises(pytest.fail.Exception, match="NameError"):
        find_first_failure("whiten", lambda points: pionts)  # noqa: F821


@pytest.mark.parametrize("contract", ["spectral", "contrastive", "whiten"])
def test_reference_has_best_stability_grade(contract):
    report = check(contract, CONTRACTS[contract].reference, only=["conditioning", "units"])
    assert report.passed
    assert report.stability == "loses κ"


@pytest.mark.parametrize(
    ("contract", "fit"),
    [
        ("spectral", steps.fit_spectral),
        ("contrastive", steps.fit_contrastive),
        ("whiten", steps.whiten),
    ],
)
def test_gram_matrix_method_has_lower_stability_grade(contract, fit):
    report = check(contract, fit, only=["conditioning"])
    assert report.passed
    assert report.stability == "loses κ²"


def test_pca_pipeline_passes_offset_only_with_full_svd():
    assert check("spectral", pcas.default, only=["basic", "offset"]).objections == [
        "failed in offset"
    ]
    assert check("spectral", pcas.full, only=["basic", "offset"])


@pytest.mark.parametrize(
    "name", ["uncentred", "one_pass", "absolute_ridge", "newton_schulz", "fixed_iterations"]
)
def test_declared_tolerance_does_not_mask_bugs(name):
    assert find_first_failure(*MUTANTS[f"implementations.spectral.mutants:{name}"], tolerance=1e-6)


@pytest.mark.parametrize("contract", ["spectral", "contrastive", "whiten"])
def test_long_sums_fails_only_sequential_float32_mean(contract):
    def get_status(kind, name):
        _, variant = (CORRECT_VARIANTS | MUTANTS)[f"implementations.{contract}.{kind}:{name}"]
        (family,) = [f for f in list_families(contract, FLOAT32) if f.name == "long-sums"]
        cases = build_family_cases(contract, family.name, 0, FLOAT32)
        results = tuple(make_evaluator(contract, variant).evaluate_cases(cases))
        return GroupResult(family.name, "", results, family.advisory).status

    assert get_status("mutants", "float32_drifting_mean") is Status.FAILED
    for name in ("float32_centred_twice", "float32_pairwise_mean"):
        assert get_status("correct", name) is not Status.FAILED


@pytest.mark.parametrize("name", ["merged_small_chunks", "merged_large_chunks"])
def test_streaming_merge_passes_on_many_rows_far_from_the_origin(name):
    points = np.random.default_rng(0).standard_normal((200_000, 3))
    labels = np.where(points[:, 0] < 0.5, 1, -1)
    points += [1e6, -2e6, 1.5e6]
    basis = CORRECT_VARIANTS[f"implementations.spectral.correct:{name}"][1](points, labels, 1)
    assert assert_spectral(basis, points, labels, 1) < 0.5
