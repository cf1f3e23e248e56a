"""Diagnosis finds the traits that a failure depends on, and matches known bugs."""

import re
from functools import partial

import implementations
import pytest
from implementations import steps
from implementations.contrastive import mutants as contrastive_mutants
from implementations.evaluation import find_first_failure

from halfspace_oracle.oracle import check

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
MUTANTS = implementations.list_variants("mutants")


def diagnose_mutant(target, *only):
    return check(*MUTANTS[f"implementations.{target}"], only=only).diagnosis[0]


@pytest.mark.parametrize(
    ("target", "family", "expected_traits"),
    [
        ("spectral.mutants:uncentred", "scale", []),
        ("contrastive.mutants:means_only", "alphas", []),
        ("spectral.mutants:one_pass", "pairs", ["offset"]),
        ("whiten.mutants:assumes_c_order", "pairs", ["layout"]),
        ("spectral.mutants:ridge_when_wide", "large-and-hard", ["columns", "scale"]),
        ("contrastive.mutants:unshifted", "strong-weights", ["settings"]),
        ("spectral.mutants:positives_cached", "repeated-calls", ["earlier-calls"]),
        ("truncated.mutants:exponential_when_far", "pairs", ["offset"]),
    ],
)
def test_diagnosis_lists_only_required_traits(target, family, expected_traits):
    assert list(diagnose_mutant(target, family).needs) == expected_traits


def test_diagnosis_finds_size_threshold():
    diagnosis = check("whiten", lambda x: steps.whiten(x[:777]), only=["rows"]).diagnosis[0]
    assert diagnosis.begins == {"rows": (777, 778)}
    assert "fails only when: rows = 778 (passes at 777)" in str(diagnosis)


def test_gradual_failure_has_no_exact_boundary_and_no_step():
    """The chance of missing the widest gap grows with the row count."""
    find_gap = partial(contrastive_mutants.find_gap_between_buckets, bucket_count=1024)
    report = check("contrastive", partial(steps.fit_contrastive, find_gap=find_gap), only=["rows"])
    assert "rows" in report.diagnosis[0].needs
    assert report.diagnosis[0].begins == {}
    assert "no exact boundary" in str(report.diagnosis[0])
    assert report.leads[0].failure.step is None


@pytest.mark.parametrize(
    ("target", "family", "precision"),
    [
        ("whiten.mutants:float32_drifting_mean", "long-sums", "float32"),
        ("contrastive.mutants:underflowing_weights", "strong-weights", "float64"),
        ("contrastive.mutants:unmerged_halves", "basic", "float64"),
    ],
)
def test_bug_that_equals_no_variant_is_not_named(target, family, precision):
    report = check(*MUTANTS[f"implementations.{target}"], only=[family], precision=precision)
    assert not report.passed
    assert [case.message for case in report.cases if "variant" in case.message] == []
    assert report.leads[0].failure.step is None


@pytest.mark.parametrize("contract", ["spectral", "contrastive", "whiten"])
def test_one_pass_covariance_is_named(contract):
    failure = (
        check(*MUTANTS[f"implementations.{contract}.mutants:one_pass"], only=["offset"])
        .leads[0]
        .failure
    )
    assert failure.step == "whitening"
    assert "one-pass covariance" in failure.message


def test_failure_on_one_input_has_no_cause():
    entries = []

    def fit(points):
        entries.append(points[0, 0])
        return steps.whiten(points[int(entries[9:10] == [points[0, 0]]) :])

    report = check("whiten", fit, only=["basic"])
    assert report.diagnosis[0].needs == ()
    assert "the cause was not found" in str(report.diagnosis[0])


def test_message_gives_the_counts_of_a_gap_that_min_mass_forbids():
    report = check(*MUTANTS["implementations.contrastive.mutants:floor"], only=["mass-rule"])
    assert any("min_mass requires at least" in case.message for case in report.cases)


def test_labels_cast_to_bool_are_recognised():
    report = check(*MUTANTS["implementations.spectral.mutants:labels_as_bool"], only=["basic"])
    assert "labels > 0" in report.leads[0].minimized_failure.advice


def test_near_miss_names_a_tolerance_that_suffices():
    contract, fit = MUTANTS["implementations.whiten.mutants:jacobi_stopped_early"]
    advice = check(contract, fit, only=["basic"]).leads[0].minimized_failure.advice
    tolerance = float(re.search(r"--tolerance (1e-\d+)", advice)[1])
    assert check(contract, fit, only=["basic"], tolerance=tolerance)
    assert not check(contract, fit, only=["basic"], tolerance=tolerance / 10)


def test_float32_output_is_no_near_miss():
    report = check(*MUTANTS["implementations.spectral.mutants:float32_output"], only=["basic"])
    assert "--precision float32" in report.leads[0].failure.message
    assert report.leads[0].minimized_failure.advice == ""


def test_in_process_diagnosis_lists_state_as_untested():
    diagnosis = diagnose_mutant("spectral.mutants:uncentred", "basic")
    assert diagnosis.untested == ("earlier-calls",)
    assert str(diagnosis).startswith("fails on the baseline input (m=320, n=4, k=1")


def test_two_bugs_produce_two_diagnoses():
    def fit(x):
        return steps.whiten(x[:2000].ravel(order="K").reshape(-1, x.shape[1]))

    report = check("whiten", fit, only=["layout", "rows", "pairs"])
    assert [diagnosis.needs for diagnosis in report.diagnosis] == [("layout",), ("rows",)]


def test_failure_on_user_data_is_diagnosed(gaussian):
    one_pass = MUTANTS["implementations.whiten.mutants:one_pass"][1]
    report = check("whiten", one_pass, only=["basic"], data=[gaussian * [1, 2, 3, 4, 5] + 1e6])
    assert report.objections == ["failed in your-data"]
    assert report.diagnosis[0].needs == ("offset",)


@pytest.mark.parametrize(
    ("target", "expected_text"),
    [
        ("spectral.mutants:uncentred", "does not centre the positives"),
        ("spectral.mutants:largest", "k largest variances"),
        ("spectral.mutants:negatives", "uses the negatives"),
        ("spectral.mutants:mapped_as_points", "T⁻ᵀ"),
        ("spectral.mutants:diagonal_only", "only standardises"),
        ("spectral.mutants:float32_output", "stored in float32"),
        ("spectral.mutants:labels_changed", "modified its input `labels`"),
        ("spectral.mutants:reused_output", "overwrote"),
        ("contrastive.mutants:means_only", "but `eigenvector` has"),
        ("contrastive.mutants:unbiased_covariance", "m - 1"),
        ("contrastive.mutants:centred_second_moment", "centres the second moment"),
        ("contrastive.mutants:offset_at_edge", "not its midpoint"),
        ("contrastive.mutants:mean_not_restored", "omits the mean"),
        ("whiten.mutants:unbiased", "m - 1"),
        ("whiten.mutants:cholesky_transposed", "transpose"),
    ],
)
def test_message_names_known_bug(target, expected_text):
    assert expected_text in find_first_failure(*MUTANTS[f"implementations.{target}"]).message
