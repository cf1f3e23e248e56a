"""`f(points)` returns (mean, T), for which (points - mean) @ T has the 1/m covariance I."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...reference import Whitening, whiten
from ...utils.validation import Array, as_points
from .baselines import BaselineMethod
from .contract import Contract, Inputs, Points
from .sample_solution import ONE_PASS_BUG, ONE_PASS_COVARIANCES, ROUNDED_POINTS_BUG, SampleSolution
from .solution import FLOAT64, ErrorMeasurement, KnownBug, Outputs, Precision
lazy from ...numerics.high_precision.algorithms import whiten_high_precision


@dataclass(frozen=True)
class WhitenInputs(Inputs):
    points: Points

    @classmethod
    def from_arguments(cls, points: ArrayLike) -> Self:
        return cls(as_points(points).astype(np.float64, copy=False))


class WhitenSolution(SampleSolution):
    """Measures the whitened mean's distance from 0, and the whitened covariance's from I.

    Each has its own tolerance: the rounding of a large mean must not widen the tolerance of T.
    """

    solve_float64 = staticmethod(whiten)
    solve_high_precision = staticmethod(lambda *args: whiten_high_precision(*args))

    def __init__(
        self,
        inputs: WhitenInputs,
        precision: Precision = FLOAT64,
        user_supplied: bool = False,
        high_precision: bool = False,
    ) -> None:
        super().__init__(inputs, precision, user_supplied, high_precision)
        self.sensitivity = np.array(
            [2 + self.whitening.whitened_offset, 2 + len(self.standard_deviations) / 4]
        )

    @property
    def whitening(self) -> Whitening:
        return self.result

    @property
    def input_sensitivity(self) -> Array:
        return super().input_sensitivity * [0, 1]  # the mean's sensitivity includes the offset

    def measure_baseline_error(
        self, method: BaselineMethod, x: Array, column_scales: Array
    ) -> list[float]:
        mean, T = method.whiten(x)
        return self._measure_errors(mean * column_scales, T / column_scales[:, None])

    def _measure_errors(self, mean: Array, T: Array) -> list[float]:
        expected = self.whitening
        with np.errstate(over="ignore", invalid="ignore"):
            composed_map = np.nan_to_num(expected.covariance_factor @ T).clip(-1e100, 1e100)
            mean_error = np.linalg.norm(
                (mean - expected.origin - expected.shift) @ expected.transform
            )
        return [
            float(mean_error),
            np.abs(np.linalg.svd(composed_map, compute_uv=False) ** 2 - 1).max(),
        ]

    def compare(self, outputs: Outputs, tolerances: Array) -> ErrorMeasurement:
        measurements = list(
            map(self.make_measurement, self._measure_errors(*outputs), tolerances, strict=True)
        )
        worst = max(
            measurements, key=lambda measurement: (not measurement.passed, measurement.ratio)
        )
        return ErrorMeasurement(
            worst.error, worst.tolerance, all(measurement.judged for measurement in measurements)
        )

    def measure_graded_error(self, outputs: Outputs) -> float:
        """Grade T alone. The mean's sensitivity grows like κ, and would hide a second factor."""
        return self._measure_errors(*outputs)[1]

    @property
    def stable_tolerance(self) -> float:
        return self.stable_rounding * float(self.sensitivity[1])

    def get_vector_fields(self) -> dict[str, Any]:
        expected = {"mean": self.whitening.mean.tolist(), "T": self.whitening.transform.tolist()}
        return super().get_vector_fields() | {"expected": expected}

    def get_intermediate_values(self) -> dict[str, Any]:
        T = self.whitening.transform
        return super().get_intermediate_values() | {"T Tᵀ (the same for every correct T)": T @ T.T}

    def get_comparable_values(self, outputs: Outputs) -> dict[str, Any]:
        with np.errstate(all="ignore"):
            return {"T Tᵀ": outputs[1] @ outputs[1].T}

    def match_known_bug(self, outputs: Outputs) -> KnownBug | None:
        if self._measure_errors(*outputs)[1] <= self.tolerances[1]:
            return KnownBug("the mean", "T is correct, but the mean is not")
        return super().match_known_bug(outputs)

    def iter_variants(self) -> Iterator[tuple[KnownBug, Callable[[Outputs], float]]]:
        m, x = len(self.points), self.points.astype(self.precision.name)

        def measure_corrected(correct: Callable[[Array], Array], outputs: Outputs) -> float:
            return self._measure_errors(outputs[0], correct(outputs[1]))[1]

        def measure_against(covariance: Callable[[Array], Array], outputs: Outputs) -> float:
            T = outputs[1]
            return float(np.linalg.norm(T.T @ covariance(x) @ T - np.eye(len(T)), 2))

        for known_bug, correct in {
            KnownBug("the covariance", "divides by m - 1"): lambda T: T * np.sqrt(m / (m - 1)),
            KnownBug("the covariance", "does not divide by m"): lambda T: T * np.sqrt(m),
            KnownBug("the inverse root", "transposes T"): np.transpose,
            KnownBug("the inverse root", "inverts T"): np.linalg.inv,
        }.items():
            yield known_bug, partial(measure_corrected, correct)
        for covariance in ONE_PASS_COVARIANCES:
            yield ONE_PASS_BUG, partial(measure_against, covariance)
        yield (
            ROUNDED_POINTS_BUG,
            partial(
                measure_against, lambda x: np.cov(x.astype(np.float32), rowvar=False, bias=True)
            ),
        )


def _run_reference(points: ArrayLike) -> tuple[Array, Array]:
    whitening = whiten(points, exact=True)
    return whitening.mean, whitening.transform


CONTRACT = Contract(
    "whiten",
    WhitenInputs,
    get_output_shapes=lambda inputs: {
        "mean": inputs.shape[1:],
        "transform": inputs.shape[1:] * 2,
    },
    reference=_run_reference,
    solve=WhitenSolution,
)
