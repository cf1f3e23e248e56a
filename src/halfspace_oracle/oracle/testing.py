"""Assertions and a pytest decorator that run the oracle in a user's test suite."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
lazy import pytest

from ..properties.contracts import CONTRACTS
from ..properties.contracts.contrastive import DEFAULT_MIN_MASS
from ..utils.errors import InputError
from ..utils.validation import as_choice
from . import formatting
from .cases import build_case
from .engine import make_implementation, run_check
from .evaluator import evaluate_outputs
from .options import Options
from .plan import Group, plan_groups
from .results import Status
from .runners.calls import Call
from .runners.implementation import Implementation, ImplementationSpec
from .storage.replay import FAILURES_DIRECTORY, save_failures


@dataclass(frozen=True)
class Check:
    """One family or property, bound to an implementation. The test calls this object."""

    group: Group
    implementation: Implementation = field(repr=False)
    options: Options = field(repr=False)
    junit_properties: list[tuple[str, str]] = field(default_factory=list, repr=False)
    """The timings of the last run. The package's pytest plugin adds them to the test's report."""

    def __repr__(self) -> str:
        return f"Check({self.group.name!r})"

    def __call__(self) -> None:
        __tracebackhide__ = True
        options = replace(self.options, only=[self.group.name])
        report = run_check(self.implementation, [self.group], options)
        self.junit_properties[:] = [
            (name, f"{value:.6g}")
            for timing in report.timings
            for name, value in timing.metrics.items()
        ]
        if not report.groups:
            pytest.skip("there is no case to run")
        if report.groups[0].status is Status.UNJUDGED and not self.group.user_requested:
            pytest.skip(f"no case can be judged: {report.cases[0].message}")
        if report.groups[0].status is Status.WARNED:
            pytest.xfail(f"advisory: {self.group.exposes}")
        if (
            report.groups[0].status is Status.KNOWN
            and self.group.name not in options.known_failures
        ):
            pytest.xfail(formatting.list_details(report.groups[0])["known failure"])
        # A known failure of the whole group has an xfail mark, which expects an exception.
        if report.groups[0].status in (Status.PASSED, Status.STALE) and not report.speed_objections:
            return
        with suppress(OSError):  # a failure to save must not hide the test failure
            report = save_failures(report, self.implementation, Path(options.failures or ""))
        lines = [
            formatting.format_verdict(report),
            *map(formatting.format_explanation, formatting.list_groups_to_explain(report)),
        ]
        raise AssertionError("\n".join(lines))


def parametrize_with_checks(
    algorithm: str, candidate: ImplementationSpec, *, timeout: float | None = None, **options: Any
) -> Any:
    """Parametrize a test with the argument `check`, once per family and property.

    Parameters
    ----------
    algorithm, candidate, timeout, **options
        As for `check`. Each entry of `known_failures` becomes an xfail, and `failures` is
        "halfspace-failures" by default.

    Returns
    -------
    pytest.MarkDecorator
        The decorator. The test must call its `check` argument.

    Raises
    ------
    ValueError
        If an argument is invalid.
    """
    options["failures"] = options.get("failures") or FAILURES_DIRECTORY
    check_options = Options(**options)
    implementation = make_implementation(algorithm, candidate, timeout, check_options)
    parameters = []
    for group in plan_groups(implementation.contract, check_options):
        reason, marks = check_options.known_failures.get(group.name), []
        if reason is not None:  # an implementation that cannot be started is still an error
            marks = [
                pytest.mark.xfail(
                    reason=reason, strict=group.has_fixed_cases, raises=AssertionError
                )
            ]
        check = Check(group, implementation, check_options)
        parameters.append(pytest.param(check, id=group.name, marks=marks))
    return pytest.mark.parametrize("check", parameters)


def assert_spectral(
    basis: Any, points: ArrayLike, labels: ArrayLike, k: int, **options: Any
) -> float:
    """Assert that `basis` spans the subspace that Spectral-Subspace computes.

    Parameters
    ----------
    basis : array_like of shape (n, k)
        The implementation's output.
    points, labels, k
        The inputs from which it was computed.
    **options
        `precision` and `tolerance`, as for `assert_output`.

    Returns
    -------
    float
        The ratio of the error to its tolerance.

    Raises
    ------
    AssertionError
        If `basis` is incorrect.
    ValueError
        If the inputs are invalid, or do not determine the output up to rounding.
    """
    __tracebackhide__ = True
    return assert_output("spectral", basis, points, labels, k, **options)


def assert_contrastive(
    halfspace: Any,
    points: ArrayLike,
    alphas: ArrayLike | None = None,
    min_mass: float | None = None,
    **options: Any,
) -> float:
    """Assert that `halfspace` is the halfspace that Contrastive Moments computes.

    Parameters
    ----------
    halfspace : (normal, offset)
        The implementation's output, up to scale and sign.
    points, alphas, min_mass
        The inputs from which it was computed. If `min_mass` is None, both the output for 0.05
        and the output for the reference's default rule pass.
    **options
        `precision` and `tolerance`, as for `assert_output`.

    Returns
    -------
    float
        The ratio of the error to its tolerance.

    Raises
    ------
    AssertionError
        If `halfspace` is incorrect.
    ValueError
        If the inputs are invalid, or do not determine the output up to rounding.
    """
    __tracebackhide__ = True
    assert_rule = partial(assert_output, "contrastive", halfspace, points, alphas, **options)
    try:
        return assert_rule(DEFAULT_MIN_MASS if min_mass is None else min_mass)
    except AssertionError:
        if min_mass is None:
            with suppress(AssertionError):
                return assert_rule(None)
        raise


def assert_output(
    contract: str, output: Any, *arguments: Any, precision: str = "float64", tolerance: float = 0.0
) -> float:
    """Assert that `output` is the correct result of a contract for `arguments`.

    Parameters
    ----------
    contract : {"spectral", "contrastive", "whiten", "truncated"}
        The name of the contract.
    output
        The implementation's return value.
    *arguments
        The inputs from which it was computed.
    precision : {"float64", "float32"}
        The precision in which the implementation computes.
    tolerance : float
        The stopping tolerance of an iterative implementation.

    Returns
    -------
    float
        The ratio of the error to its tolerance.

    Raises
    ------
    AssertionError
        If `output` is incorrect.
    ValueError
        If the inputs are invalid, or do not determine the output up to rounding.
    """
    __tracebackhide__ = True
    contract_definition = CONTRACTS[as_choice(contract, "contract", CONTRACTS)]
    contract_definition.validate_precision(precision)
    declared_precision = Options(precision=precision, tolerance=tolerance).declared_precision
    call = Call(contract_definition.inputs_type.from_arguments(*arguments))
    case = build_case(
        contract_definition, "your data", (call,), declared_precision, user_supplied=True
    )
    if case.solution is None:
        raise InputError(f"no output can be judged on these data: {case.invalid_reason}")
    if not (case.solution.unique or contract_definition.solve(call.inputs).unique):
        raise InputError("no output can be judged on these data: two gaps or two candidates tie")
    result = evaluate_outputs(case, contract_definition.read_outputs(output, call.inputs))
    if result.status is Status.FAILED:
        raise AssertionError(f"{result.message} ({result.description})")
    if result.measurement is None:
        raise InputError(f"no output can be judged on these data: {result.message} ({case})")
    return result.measurement.ratio
