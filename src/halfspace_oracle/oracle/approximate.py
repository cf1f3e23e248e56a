"""Evaluate an approximate implementation by its error against a data model's ground truth."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
lazy from scipy.special import stdtrit

from ..properties.contracts.contract import Contract, ImplementationError
from ..properties.contracts.solution import ErrorMeasurement, Outputs
from .evaluator import Evaluator, make_case_result, make_error_result
from .families import get_corpus
from .families.case_spec import CaseSpec, GroundTruthModel
from .families.coordinates import draw_mixing_matrix
from .options import Options
from .results import Accuracy, CaseResult, Status
from .runners.allocator import warm_up_allocator
from .runners.calls import WARM_UP_SECONDS, Call
from .speedup import CallTiming
from .timing import run_reference

INTERIM_SAMPLE_COUNTS = (6, 12, 24, 48)
"""The sample counts at which the confidence interval is evaluated."""
FALSE_ALARM_RATE = 1e-3
"""Per model and size, the probability of failing when the error ratio equals `approximate`."""
RANDOM_OUTPUT_ERROR = 0.7
"""An error of this size is close to that of a random output."""
_NOISY_REFERENCE_MESSAGE = "the reference's own error is too large at this size"

INPUT_TRANSFORMS = {
    "offset": "a large error on points far from the origin",
    "units": "a large error on columns with different scales",
    "scale": "a large error on values of small magnitude",
    "layout": "a large error, or a modified input, on Fortran-ordered arrays",
    "row-order": "a large error on sorted rows, where the first rows are not representative",
}


class AccuracyTrials:
    """Runs the implementation and the reference on the same samples, and compares their errors."""

    def __init__(self, contract: Contract, options: Options) -> None:
        assert options.approximate is not None
        self._contract = contract
        self._options = options
        self._max_error_ratio = options.approximate
        self._model_sizes = list(product(get_corpus(contract).models, options.timed_sizes))
        self._reference_rms_errors: dict[tuple[str, tuple[int, int]], float] = {}

    def check_accuracy(self, evaluator: Evaluator) -> list[CaseResult]:
        return [
            self._evaluate_case("accuracy", evaluator, *model_size)
            for model_size in self._model_sizes
        ]

    def check_transformed(self, name: str, evaluator: Evaluator) -> list[CaseResult]:
        return [
            self._evaluate_case(name, evaluator, *model_size) for model_size in self._model_sizes
        ]

    def _evaluate_case(
        self, name: str, evaluator: Evaluator, model: GroundTruthModel, size: tuple[int, int]
    ) -> CaseResult:
        id, description = f"{name}/{model.name}-{size[0]}x{size[1]}", f"m={size[0]}, n={size[1]}"
        if evaluator.stop_reason:
            return CaseResult(id, description, Status.NOT_RUN)
        try:
            if name == "accuracy":
                return self._compare_errors(id, description, evaluator, model, size)
            inputs, *affine = self._draw_sample(model, size, 0, name)
            outputs = evaluator.call(Call(inputs, "F" if name == "layout" else "C"))
            measurement = self._measure_single_error(
                _measure_model_error(model, outputs, affine), model, size
            )
            return make_case_result(id, description, measurement, _NOISY_REFERENCE_MESSAGE)
        except ImplementationError as error:
            return make_error_result(id, description, error)

    def _compare_errors(
        self,
        id: str,
        description: str,
        evaluator: Evaluator,
        model: GroundTruthModel,
        size: tuple[int, int],
    ) -> CaseResult:
        """Draw samples until the error ratio's confidence interval excludes `approximate`."""
        trials: list[tuple[float, float, CallTiming]] = []
        ratio, low, high = math.nan, 0.0, math.inf
        for sample_count in INTERIM_SAMPLE_COUNTS:
            trials += [
                self._run_trial(evaluator, model, size, i) for i in range(len(trials), sample_count)
            ]
            ratio, low, high = _estimate_geometric_mean(
                [error / reference_error for error, reference_error, _ in trials]
            )
            if not low <= self._max_error_ratio < high:
                break
        errors, reference_errors, timings = zip(*trials, strict=True)
        typical_error = _compute_root_mean_square(reference_errors)
        self._reference_rms_errors[model.name, size] = typical_error
        worst_measurement = self._measure_single_error(max(errors), model, size)
        interval_text = f"{low:.3g} to {high:.3g}"
        message = (
            f"the implementation's error is {ratio:.3g} times the reference's "
            f"({interval_text}, on {len(trials)} samples)"
        )
        if low > self._max_error_ratio:
            status = Status.FAILED
        elif not worst_measurement.passed:
            status, message = Status.FAILED, f"on one sample, {worst_measurement}"
        elif self._max_error_ratio * typical_error > RANDOM_OUTPUT_ERROR / 2:
            status, message = Status.UNJUDGED, _NOISY_REFERENCE_MESSAGE
        else:
            status = Status.PASSED if high <= 1.5 * self._max_error_ratio else Status.UNJUDGED
        return replace(
            CaseResult(
                id, description, status, ErrorMeasurement(ratio, self._max_error_ratio), message
            ),
            accuracy=Accuracy(model.name, errors, reference_errors, timings, ratio, (low, high)),
            timings=timings if self._options.timed and status is Status.PASSED else (),
        )

    def _measure_single_error(
        self, error: float, model: GroundTruthModel, size: tuple[int, int]
    ) -> ErrorMeasurement:
        if (model.name, size) not in self._reference_rms_errors:  # the `accuracy` group has not run
            samples = (self._draw_sample(model, size, i) for i in range(INTERIM_SAMPLE_COUNTS[0]))
            solve = self._contract.wrap_function(self._contract.reference)
            errors = [model.measure_error(solve(inputs), *affine) for inputs, *affine in samples]
            self._reference_rms_errors[model.name, size] = _compute_root_mean_square(errors)
        # The error has about n - 1 independent components, so it rarely exceeds this bound.
        tolerance = (
            (1 + 5 / math.sqrt(size[1] - 1))
            * self._max_error_ratio
            * self._reference_rms_errors[model.name, size]
        )
        return ErrorMeasurement(error, tolerance, judged=tolerance < RANDOM_OUTPUT_ERROR)

    def _run_trial(
        self,
        evaluator: Evaluator,
        model: GroundTruthModel,
        size: tuple[int, int],
        sample_index: int,
    ) -> tuple[float, float, CallTiming]:
        """Return the implementation's error on one sample, the reference's, and their timing."""
        inputs, *affine = self._draw_sample(model, size, sample_index)
        error = _measure_model_error(model, evaluator.call(Call(inputs)), affine)
        warm_up_allocator()
        reference_outputs, seconds = run_reference(self._contract, inputs)
        if seconds < WARM_UP_SECONDS:  # the implementation's call was warm too
            seconds = run_reference(self._contract, inputs)[1]
        timing = CallTiming(*size, evaluator.runner.seconds, seconds, is_first=not sample_index)
        return error, model.measure_error(reference_outputs, *affine), timing

    def _draw_sample(
        self,
        model: GroundTruthModel,
        size: tuple[int, int],
        sample_index: int,
        transform_name: str = "",
    ) -> tuple[Any, ...]:
        """Return inputs, and the matrix and shift that map the model's coordinates to them."""
        precision, n = self._options.declared_precision, size[1]
        rng = CaseSpec(key=f"{model.name}/{size}/{sample_index}", seed=self._options.seed).make_rng(
            "model"
        )
        inputs: Any = model.draw(rng, *size)
        if transform_name == "row-order":
            inputs = inputs.take(np.argsort(inputs.points[:, 0]))
        matrix, shift = draw_mixing_matrix(rng, n), rng.standard_normal(n)
        shift *= precision.choose(1e8, 30) if transform_name == "offset" else 1
        units = {
            "units": rng.permutation(np.geomspace(1, precision.choose(1e4, 30), n)),
            "scale": precision.choose(1e-8, 1e-4),
        }.get(transform_name, 1)
        matrix, shift = matrix * units, shift * units
        points = precision.round(inputs.points @ matrix + shift)
        return replace(inputs, points=points), matrix, shift


def _measure_model_error(model: GroundTruthModel, outputs: Outputs, affine: list[Any]) -> float:
    try:
        return model.measure_error(outputs, *affine)
    except (ValueError, ZeroDivisionError) as error:
        raise ImplementationError(f"the implementation's output is degenerate: {error}") from None


def _compute_root_mean_square(errors: Sequence[float]) -> float:
    return math.sqrt(np.mean(np.square(errors)))


def _estimate_geometric_mean(ratios: list[float]) -> tuple[float, float, float]:
    """Return the geometric mean of `ratios`, and the bounds of its Student's t interval.

    `FALSE_ALARM_RATE` is divided equally among the interim analyses.
    """
    log_ratios = np.log(np.nan_to_num(ratios, nan=1e100).clip(1e-100, 1e100))
    quantile = stdtrit(len(log_ratios) - 1, 1 - FALSE_ALARM_RATE / len(INTERIM_SAMPLE_COUNTS))
    half_width = quantile * log_ratios.std(ddof=1) / math.sqrt(len(log_ratios))
    center, low, high = np.exp(
        np.minimum(log_ratios.mean() + np.array([0, -half_width, half_width]), 700)
    ).tolist()
    return center, low, high
