"""Run cases against an implementation, and compare its outputs with the reference solutions."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..properties.contracts.contract import Contract, ImplementationError, InterfaceError
from ..properties.contracts.solution import ErrorMeasurement, Outputs
from .cases import MAX_PREFETCHED_ENTRIES, Case, CaseQueue, generate_family_cases
from .families import get_corpus
from .families.case_spec import CaseSpec, Family
from .options import Options
from .results import CaseResult, Status
from .runners.calls import Call, Runner
from .runners.process import CallTimeoutError, ProcessRunner
from .runners.program import IdleTask
from .shapes import ShapeLimit
from .storage.cache import CaseCache

MAX_HISTORY_ENTRIES = 50_000
"""Calls up to this size are recorded, to reproduce failures that depend on earlier calls."""
INTERFACE_STOP_REASON = "the signature or the form of the output is wrong"


def evaluate_outputs(case: Case, outputs: Outputs, explain: bool = True) -> CaseResult:
    """Compare `outputs` with the solution. Degenerate outputs raise `ImplementationError`."""
    assert case.solution is not None
    measurement = case.solution.measure(outputs)
    result = make_case_result(case.id, str(case), measurement)
    if (
        result.status is not Status.UNJUDGED
        and (stable := case.solution.is_stable(outputs)) is not None
    ):
        result = replace(result, stable=stable)
    if measurement.passed:
        return result
    if explain and (known_bug := case.solution.match_known_bug(outputs)):
        return replace(result, message=f"{measurement}; {known_bug.text}", step=known_bug.step)
    excess = (measurement.error - measurement.tolerance) / (4 * case.solution.output_sensitivity)
    return replace(result, missing_tolerance=excess)


def make_case_result(
    id: str,
    description: str,
    measurement: ErrorMeasurement | None,
    unjudged_reason: str = "the rounding tolerance is too wide to detect a bug",
) -> CaseResult:
    """Convert a measurement to a result. `unjudged_reason` applies if it is inconclusive."""
    if measurement is None:
        return CaseResult(
            id, description, Status.UNJUDGED, message="the property does not apply here"
        )
    if not measurement.passed:
        return CaseResult(id, description, Status.FAILED, measurement, str(measurement))
    if measurement.judged:
        return CaseResult(id, description, Status.PASSED, measurement)
    return CaseResult(id, description, Status.UNJUDGED, message=unjudged_reason)


def make_error_result(id: str, description: str, error: ImplementationError) -> CaseResult:
    return CaseResult(
        id,
        description,
        Status.FAILED,
        message=str(error),
        output=error.output,
        timed_out=isinstance(error, CallTimeoutError),
        has_wrong_interface=isinstance(error, InterfaceError),
    )


@dataclass
class _CaseRun:
    """What the calls of a case gave. `result` is set only if there are no outputs to judge."""

    case: Case
    history_length: int
    outputs: Outputs = ()
    result: CaseResult | None = None
    seconds: float = 0.0
    branches: int = 0


class Evaluator:
    def __init__(
        self,
        contract: Contract,
        runner: Runner,
        options: Options | None = None,
        cache: CaseCache | None = None,
        shape_limit: ShapeLimit | None = None,
    ) -> None:
        self.contract, self.runner, self.options = contract, runner, options or Options()
        self.cache, self.shape_limit = cache, shape_limit
        self.history: list[Call] = []
        self.last_outputs: Outputs = ()
        """The outputs of the last call, or () if that call failed."""
        self.results_by_family: dict[str, list[CaseResult]] = {}
        self._stop_reason = ""

    @property
    def stop_reason(self) -> str:
        """Why no more cases are run. Empty while the check continues."""
        return self._stop_reason or self.runner.abort_reason

    def review_result(self, result: CaseResult, advisory: bool = False) -> CaseResult:
        """Mark a failure as known, or else stop the check if the failure calls for that.

        In an `advisory` family, an output that differs is only a warning.
        """
        known_failures = self.options.known_failures
        if advisory and result.measurement:
            return result
        if result.status is not Status.FAILED or result.id.partition("/")[0] in known_failures:
            return result
        if result.id in known_failures:
            message = f"{known_failures[result.id]} ({result.message})"
            return replace(result, status=Status.KNOWN, message=message)
        self.runner.shortens_timeouts |= result.timed_out
        if result.has_wrong_interface:
            self._stop_reason = INTERFACE_STOP_REASON
        elif self.options.exitfirst:
            self._stop_reason = "exitfirst is set"
        return result

    def evaluate_family(self, family: Family, seed: int | None = None) -> list[CaseResult]:
        options = self.options
        family = replace(family, specs=list(self._select_specs(family)))
        seed = options.seed if seed is None else seed
        # Threads are unsafe beside a function in this process that forks or reconfigures BLAS.
        use_threads = isinstance(self.runner, ProcessRunner)
        cases = generate_family_cases(
            self.contract, family, seed, options.declared_precision, self.cache, use_threads
        )
        self.results_by_family[family.name] = self.evaluate_cases(cases, family.advisory)
        return self.results_by_family[family.name]

    def _select_specs(self, family: Family) -> Iterator[CaseSpec]:
        corpus, limit = get_corpus(self.contract), self.shape_limit
        known_names = self.options.known_failures.keys() - {family.name}
        for spec in family.specs:
            # A combination with a level of a known failure would fail for the same reason.
            if not family.has_fixed_cases and known_names & {*spec.families, corpus.classify(spec)}:
                continue
            if limit is None:
                yield spec
            elif resized_spec := limit.resize_spec(spec):
                limit.resized_count += resized_spec is not spec
                yield resized_spec
            else:
                limit.omitted_count += 1

    def evaluate_cases(self, cases: Iterable[Case], advisory: bool = False) -> list[CaseResult]:
        """While another process runs a case, judge the one before it and build those after it."""
        results, explanation_cost, queue = [], 0, CaseQueue(() if self.stop_reason else cases)
        unjudged_runs: deque[_CaseRun] = deque()

        def judge_runs() -> None:
            nonlocal explanation_cost
            while unjudged_runs:
                run = unjudged_runs.popleft()
                # Matching known bugs is slow, so it is limited to the first few failures.
                explain = explanation_cost < 4 and run.case.entry_count < MAX_HISTORY_ENTRIES
                result = self._judge_run(run, explain)
                results.append(self.review_result(result, advisory))
                if result.status is Status.FAILED:
                    explanation_cost += 1 + run.case.entry_count // 2000

        def run_idle_task() -> bool:
            judge_runs()
            return queue.prefetch()

        while (case := queue.pop()) and not self.stop_reason:
            if self.shape_limit and not self.shape_limit.allows_calls(case.calls):
                self.shape_limit.omitted_count += 1
                continue
            run = self._run_case(case, run_idle_task)
            judge_runs()
            unjudged_runs.append(run)
            # Such a result may stop the check, and a large case is freed before the next is built.
            if run.result or self.options.exitfirst or case.entry_count > MAX_PREFETCHED_ENTRIES:
                judge_runs()
            del case, run
        judge_runs()
        if case:
            results.append(CaseResult(case.id, "this case and the rest", Status.NOT_RUN))
        return results

    def evaluate_case(self, case: Case, explain: bool = True) -> CaseResult:
        return self._judge_run(self._run_case(case), explain)

    def _run_case(self, case: Case, idle_task: IdleTask | None = None) -> _CaseRun:
        run = _CaseRun(case, len(self.history))
        if self.stop_reason:
            run.result = CaseResult(case.id, str(case), Status.NOT_RUN)
        elif case.solution is None:
            run.result = CaseResult(
                case.id, str(case), Status.UNJUDGED, message=case.invalid_reason
            )
        else:
            try:
                for call in case.calls:
                    run.outputs = self.call(call, idle_task)
                    run.seconds += self.runner.seconds
                    run.branches |= self.runner.branches
            except ImplementationError as error:
                run.result = make_error_result(case.id, str(case), error)
        return run

    def _judge_run(self, run: _CaseRun, explain: bool) -> CaseResult:
        case = run.case
        try:
            result = run.result or evaluate_outputs(case, run.outputs, explain)
        except ImplementationError as error:
            result = make_error_result(case.id, str(case), error)
        result = replace(result, spec=case.spec, seconds=run.seconds, branches=run.branches)
        if result.status is not Status.FAILED:
            return result
        earlier_calls = tuple(self.history[: run.history_length])
        return replace(result, calls=case.calls, earlier_calls=earlier_calls)

    def call(self, call: Call, idle_task: IdleTask | None = None) -> Outputs:
        if math.prod(call.inputs.shape) <= MAX_HISTORY_ENTRIES:
            self.history.append(call)
        self.last_outputs = ()
        self.last_outputs = self.runner(call, idle_task)
        return self.last_outputs
