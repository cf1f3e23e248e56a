"""Time an implementation in turns with the reference, and evaluate every timed output."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from ..properties.contracts.contract import Contract, Inputs
from ..properties.contracts.solution import Outputs, Precision
from ..utils.errors import InputError
from .cases import Case, build_case, generate_case
from .evaluator import Evaluator
from .families.case_spec import CaseSpec
from .results import CaseResult, Status
from .runners.allocator import warm_up_allocator
from .runners.calls import Call
from .speedup import CallTiming
lazy from ..utils.blas import use_blas_threads

MIN_ROUNDS, MAX_ROUNDS, TIMED_ENTRIES = 6, 9, 36_000_000
MAX_CALLS_PER_ROUND, ROUND_ENTRIES = 7, 4_000_000
IDLE_SECONDS = 0.1
"""After a call, a BLAS library's threads busy-wait for about this long."""


def time_calls(evaluator: Evaluator, make_case: Callable[[int], Case]) -> list[CaseResult]:
    """Time `make_case(0)` as the first call, and then rounds of further cases of its shape.

    In a round the implementation runs on a few cases in succession, as in a warm loop, and then
    the reference does. The round's timing is the median of each.
    """
    warm_up_allocator()
    results: list[CaseResult] = []
    round_index, round_count, call_count = 0, MIN_ROUNDS, 1
    while round_index <= round_count:
        with use_blas_threads(1):
            cases = [make_case(len(results) + index) for index in range(call_count)]
        new_results = [evaluator.review_result(evaluator.evaluate_case(case)) for case in cases]
        if any(result.status is not Status.PASSED for result in new_results):
            # The speed of incorrect code is not reported.
            return [replace(result, timings=()) for result in results] + new_results
        m, n = cases[0].calls[-1].inputs.shape or (1, 1)
        time.sleep(IDLE_SECONDS * (m * n > 20_000))  # smaller inputs use no threads
        timing = CallTiming(
            m,
            n,
            median(result.seconds for result in new_results),
            median(run_reference(evaluator.contract, c.calls[-1].inputs)[1] for c in cases),
            is_first=not round_index,
        )
        results += [*new_results[:-1], replace(new_results[-1], timings=(timing,))]
        round_index += 1
        round_count = min(max(TIMED_ENTRIES // (m * n), MIN_ROUNDS), MAX_ROUNDS)
        call_count = min(max(ROUND_ENTRIES // (m * n), 1), MAX_CALLS_PER_ROUND)
        del cases  # free large cases before the next are built
    return results


def run_reference(contract: Contract, inputs: Inputs) -> tuple[Outputs, float]:
    """Return the reference's outputs, and its duration."""
    arguments, start = inputs.arguments, time.perf_counter()
    output = contract.reference(*arguments)
    seconds = time.perf_counter() - start
    return contract.read_outputs(output, inputs), seconds


def time_specs(specs: Sequence[CaseSpec], evaluator: Evaluator) -> list[CaseResult]:
    """Time each spec on data that differ in every run, so that no stored result applies."""

    def make_case(spec: CaseSpec, index: int) -> Case:
        precision = evaluator.options.declared_precision
        new_spec = replace(spec, key=secrets.token_hex(8), precision=precision)
        id = f"timed/{spec.key}-call-{index}"
        return generate_case(evaluator.contract, id, new_spec, user_supplied=True)

    return [result for spec in specs for result in time_calls(evaluator, partial(make_case, spec))]


def make_user_data_check(
    contract: Contract, arguments: Sequence[Any], precision: Precision
) -> Callable[[Evaluator], list[CaseResult]]:
    """Return a function that checks the data as given, and then times shuffled copies.

    Each copy's columns are also multiplied by 1 or 2, so that no stored result applies.
    """
    inputs: Any = contract.inputs_type.from_arguments(*arguments)
    for name, value in inputs.settings.items():
        if value is None:
            raise InputError(f"{name} in data must be a number, but is None")
    inputs = replace(inputs, points=precision.round(inputs.points))
    build = partial(build_case, contract, precision=precision, user_supplied=True)
    original_case = build("your-data/as-given", (Call(inputs),))
    if original_case.invalid_reason:
        raise InputError(f"no output can be judged on these data: {original_case.invalid_reason}")

    def make_case(index: int) -> Case:
        if not index:
            return original_case
        rng, (m, n) = np.random.default_rng(), inputs.shape
        shuffled = inputs.take(rng.permutation(m))
        shuffled = replace(shuffled, points=shuffled.points * rng.choice([1, 2], n))
        return build(f"your-data/shuffled-{index}", (Call(shuffled),))

    return lambda evaluator: time_calls(evaluator, make_case)
