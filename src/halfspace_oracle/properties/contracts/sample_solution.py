"""The reference solution for a sample, with a tolerance measured on that same sample.

`base_tolerances` come from the scaled baseline methods, whose errors do not depend on the columns'
units, and decide most outputs. The other methods run only if they could change the result, so the
result is always that of all methods. See docs/cases.md.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ...reference import Whitening
from ...utils.validation import Array
from .baselines import (
    NAIVE_METHODS,
    NAIVE_ONE_PASS_METHOD,
    SCALED_METHODS,
    TWICE_CENTERED_METHODS,
    UNSCALED_METHODS,
    BaselineMethod,
)
from .contract import ImplementationError, Inputs
from .solution import FLOAT64, ErrorMeasurement, KnownBug, Outputs, Precision, ReferenceSolution

LARGE_ENTRY_COUNT = 50_000
"""Above this entry count, fewer baseline methods are run."""
MIN_GRADED_CONDITION, MAX_HIGH_PRECISION_ENTRIES = 500, 2000
"""A stability grade needs a κ that separates κ from κ², and a high-precision solution."""
MAX_FINITE_TOLERANCE = 0.25
"""Above this tolerance, errors are no longer proportional to the rounding unit."""
MAX_NAIVE_ALLOWANCE = 0.015
"""About one degree: the most that a naive or unscaled method allows in a fixed case."""


class SampleSolution(ReferenceSolution):
    """The reference solution for a sample. Errors are measured in whitened coordinates.

    A solution has one or more components, such as three candidates, each with its own tolerance. A
    `user_supplied` sample is evaluated even if the naive baseline methods are inaccurate on it.
    """

    solve_float64: Callable[..., Any]
    """The reference implementation. It takes the contract's arguments and `exact`."""
    solve_high_precision: Callable[..., Any]
    """The high-precision implementation, wrapped in a lambda to keep its slow import lazy."""
    sensitivity: Array
    """For each component, the first-order amplification of an error in the whitened points."""

    def __init__(
        self,
        inputs: Inputs,
        precision: Precision = FLOAT64,
        user_supplied: bool = False,
        high_precision: bool = False,
    ) -> None:
        self.points = inputs.arrays["points"]
        self.precision, self._user_supplied = precision, user_supplied
        if high_precision:
            self.result = self.solve_high_precision(*inputs.arguments)
        else:
            self.result = self.solve_float64(*inputs.arguments, exact=not user_supplied)
        self.condition = self.whitening.condition
        is_small = self.points.size <= MAX_HIGH_PRECISION_ENTRIES
        self._has_stability_grade = (
            self.condition >= MIN_GRADED_CONDITION and is_small and not precision.is_widened
        )
        if self._has_stability_grade and not high_precision:
            self.result = self.solve_high_precision(*inputs.arguments)
        self.standard_deviations = np.hypot.reduce(np.abs(self.whitening.covariance_factor), axis=0)

    @property
    def whitening(self) -> Whitening:
        return self.result.whitening

    @abstractmethod
    def measure_baseline_error(self, method: BaselineMethod, x: Array, column_scales: Array) -> Any:
        """Return the error of each component, for `method` on `x = (points / column_scales).T`."""

    @abstractmethod
    def iter_variants(self) -> Iterator[tuple[KnownBug, Callable[[Outputs], float]]]:
        """Yield each known bug, with a function that measures the distance to its output."""

    @abstractmethod
    def compare(self, outputs: Outputs, tolerances: Array) -> ErrorMeasurement:
        """Measure the error of `outputs`, given a tolerance for each component."""

    def make_measurement(self, error: float, tolerance: float) -> ErrorMeasurement:
        tolerance = tolerance if tolerance < MAX_FINITE_TOLERANCE else math.inf
        return ErrorMeasurement(
            float(error), float(tolerance), tolerance < self.precision.max_tolerance
        )

    def measure(self, outputs: Outputs) -> ErrorMeasurement:
        measurement = self.compare(outputs, self.base_tolerances)
        if measurement.ratio < 1 / 8 or measurement.ratio > self._max_tolerance_factor:
            return measurement
        return self.compare(outputs, self.tolerances)

    @property
    def output_sensitivity(self) -> float:
        return float(self.sensitivity.min())

    @property
    def input_sensitivity(self) -> Array:
        """For each component, the amplification of independent relative errors in the points."""
        return self.sensitivity * self.whitening.whitened_offset / math.sqrt(len(self.points))

    @property
    def tolerance(self) -> float:
        return float(self.tolerances.max())

    @cached_property
    def base_tolerances(self) -> Array:
        methods = SCALED_METHODS[: 1 if self.points.size > LARGE_ENTRY_COUNT else 2]
        if (
            self.precision.name == "float64"
            and self.condition + self.whitening.whitened_offset < 10
        ):
            methods = ()  # on such data their errors are below the minimum
        # A method may be accurate by chance. In float64, a high minimum masks no relevant bug.
        min_tolerance = self.precision.choose(1000, 4) * self.precision.eps * self.sensitivity
        # On discrete data the baseline methods round equal values alike, and can be exact.
        min_tolerance += 16 * self.precision.eps * self.input_sensitivity
        iteration_allowance = 4 * self.precision.stopping_error * self.sensitivity
        tolerances = np.maximum(64 * self.measure_baseline_errors(methods, seed=0), min_tolerance)
        return self.precision.tolerance_factor * tolerances + iteration_allowance

    @cached_property
    def tolerances(self) -> Array:
        """The tolerances from all baseline methods.

        A naive method is already a worst case, so its error gets a smaller safety factor.
        """
        choose, eps = self.precision.choose, self.precision.eps
        half_max_tolerance = self.precision.max_tolerance / 2
        measure_errors = self.measure_baseline_errors
        repeats = 1 if self.points.size > LARGE_ENTRY_COUNT else 2
        naive_methods = NAIVE_METHODS * 2 * repeats + choose((NAIVE_ONE_PASS_METHOD,), ())

        scaled_allowance = np.maximum(
            choose(256, 64) * measure_errors(SCALED_METHODS * repeats, seed=1),
            choose(128, 12) * measure_errors(TWICE_CENTERED_METHODS, seed=6),
        )
        naive_allowance = choose(128, 12) * measure_errors(naive_methods, seed=2)
        unscaled_allowance = np.zeros_like(naive_allowance)
        if self.standard_deviations.max() > 3 * self.standard_deviations.min():
            unscaled_allowance += 64 * measure_errors(UNSCALED_METHODS * repeats, seed=3)
            # The error of orthonormalizing the output in input coordinates.
            unscaled_condition = np.linalg.cond(self.whitening.covariance_factor)
            orthonormalization_error = 16 * eps * unscaled_condition
            unscaled_allowance += min(orthonormalization_error, half_max_tolerance)
            if self.precision.is_widened:  # these methods are erratic, so a few runs can be lucky
                unscaled_allowance += eps * unscaled_condition**2 * self.sensitivity / 4

        # Each group of methods has a limit on the tolerance that it can justify.
        if self._user_supplied:
            scaled_limit = naive_limit = half_max_tolerance
            unscaled_limit = math.sqrt(eps)
        elif self.precision.is_widened:  # such a case is then not judged
            scaled_limit = naive_limit = unscaled_limit = math.inf
        else:
            scaled_limit = math.inf
            naive_limit = unscaled_limit = max(MAX_NAIVE_ALLOWANCE, half_max_tolerance)
        factor = self.precision.tolerance_factor
        allowances = [
            np.minimum(factor * scaled_allowance, scaled_limit),
            np.minimum(factor * naive_allowance, naive_limit),
            np.minimum(factor * unscaled_allowance, unscaled_limit),
        ]
        return np.max([self.base_tolerances, *allowances], axis=0)

    @property
    def _max_tolerance_factor(self) -> float:
        """An upper bound on `tolerances / base_tolerances`."""
        ratio = min(float(self.standard_deviations.max() / self.standard_deviations.min()), 1e100)
        return 100 * len(self.points) * ratio**2

    def measure_baseline_errors(self, methods: tuple[BaselineMethod, ...], seed: int) -> Array:
        """Return each component's maximum error. Random column scales vary each run's rounding."""
        rng, worst_errors = np.random.default_rng(seed), np.zeros_like(self.sensitivity)
        for method in methods:
            column_scales = (
                self.standard_deviations if method.scaled else self.standard_deviations.max()
            )
            column_scales = column_scales * rng.uniform(1, 1.25, len(self.standard_deviations))
            if method.keeps_significands:
                column_scales = np.exp2(np.round(np.log2(column_scales)))
            x = np.empty(self.points.shape[::-1], self.precision.name)
            with np.errstate(all="ignore"):
                np.divide(self.points.T, column_scales[:, None], out=x, casting="same_kind")
                try:
                    worst_errors = np.maximum(
                        worst_errors, self.measure_baseline_error(method, x, column_scales)
                    )
                except ValueError, AssertionError:  # the method failed numerically
                    worst_errors += math.inf
        return np.where(np.isnan(worst_errors), math.inf, worst_errors)

    @property
    def unsolvable_reason(self) -> str:
        name = self.precision.name
        if not self.precision.eps * self.condition**2 < 1e-2:
            return f"condition number {self.condition:.1e} is too large for {name}"
        if not np.isfinite(self.base_tolerances).any():
            return f"the baseline methods fail on this input in {name}"
        return ""

    def is_stable(self, outputs: Outputs) -> bool | None:
        if not self._has_stability_grade:
            return None
        return bool(self.measure_graded_error(outputs) <= self.stable_tolerance)

    def measure_graded_error(self, outputs: Outputs) -> float:
        """Return the error that `stable_tolerance` limits."""
        return self.measure(outputs).error

    @property
    def stable_tolerance(self) -> float:
        """The rounding error of a method that does not square the condition number."""
        return self.stable_rounding * float(self.sensitivity.max())

    @property
    def stable_rounding(self) -> float:
        (m, n), covariance_factor = self.points.shape, self.whitening.covariance_factor
        amplification = 8 + n + np.linalg.cond(covariance_factor) + self.whitening.whitened_offset
        return float(32 * self.precision.eps * amplification * (1 + math.sqrt(m) / 128))

    def get_vector_fields(self) -> dict[str, Any]:
        return {
            "mean": self.whitening.mean.tolist(),
            "root": self.whitening.covariance_factor.tolist(),
        }

    def get_intermediate_values(self) -> dict[str, Any]:
        covariance_factor = self.whitening.covariance_factor
        return {
            "mean": self.whitening.mean,
            "1/m covariance": covariance_factor.T @ covariance_factor,
        }

    def match_known_bug(self, outputs: Outputs) -> KnownBug | None:
        """Return the first variant whose output is far nearer to `outputs` than the solution is."""
        max_distance = min(self.measure(outputs).error / 1000, self.tolerance * 16)
        for known_bug, measure_distance in self.iter_variants():
            with np.errstate(all="ignore"), suppress(ValueError, ImplementationError):
                if measure_distance(outputs) <= max_distance:  # a variant may have no output
                    text = f"the output equals that of a variant that {known_bug.text}"
                    return KnownBug(known_bug.step, text)
        entries = np.concatenate([part.ravel() for part in outputs])
        with np.errstate(over="ignore"):
            is_float32 = np.array_equal(entries, entries.astype(np.float32))
        if is_float32 and self.precision.name == "float64" and np.any(entries * 1024 % 1):
            return KnownBug(
                None, "the output is stored in float32, which needs --precision float32"
            )
        return None

    def __str__(self) -> str:
        return f"κ={self.condition:.2g}, ρ={self.whitening.whitened_offset:.2g}"


ONE_PASS_BUG = KnownBug("whitening", "computes a one-pass covariance, E[xxᵀ] - μμᵀ")
ROUNDED_POINTS_BUG = KnownBug("arithmetic", "rounds the points to float32")
ONE_PASS_COVARIANCES: tuple[Callable[[Array], Array], ...] = (
    lambda x: x.T @ x / len(x) - np.outer(x.mean(axis=0), x.mean(axis=0)),
    lambda x: (x.T @ x - len(x) * np.outer(x.mean(axis=0), x.mean(axis=0))) / len(x),
    lambda x: (x.T @ x - np.outer(x.sum(axis=0), x.sum(axis=0)) / len(x)) / len(x),
)
"""The usual ways to write it. Each has its own rounding errors, which identify it."""


def compute_sensitivity(size: float, gap: float) -> float:
    """Return `size / gap`, capped at 1e100 so that multiplying by zero gives zero."""
    return min(float(size) / float(gap), 1e100) if gap > 0 else 1e100
