"""Run the experiments of a diagnosis: a case's levels on new data, in a process of their own."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import count, islice

from ...properties.contracts.solution import Precision
from ..cases import Case, build_case, generate_case
from ..evaluator import Evaluator
from ..families import get_corpus
from ..families.case_spec import SHAPE_TRAITS, VARIANT_COUNT, CaseSpec
from ..results import CaseResult, Status
from ..runners.calls import Call
from ..runners.implementation import Implementation
from ..shapes import ShapeLimit

STATE_TRAIT = "earlier-calls"
MAX_DRAWS, MIN_DRAWS, ENTRIES_PER_EXPERIMENT = 18, 3, 1_000_000


class InconclusiveError(Exception):
    """No case of an experiment could be judged, or the time for diagnosis is used up."""


class Experiments:
    """`cleanup` owns the current runner, and is closed on each restart."""

    def __init__(
        self,
        implementation: Implementation,
        precision: Precision,
        shape_limit: ShapeLimit | None,
        deadline: float,
        cleanup: ExitStack,
        user_supplied: bool,
    ) -> None:
        """`user_supplied` selects the tolerance under which the case failed."""
        self.implementation, self.precision = implementation, precision
        self.corpus, self.deadline = get_corpus(implementation.contract), deadline
        self._shape_limit, self._cleanup, self._user_supplied = shape_limit, cleanup, user_supplied
        self._draw_counter, self._evaluator = count(), None

    def generate_case(self, spec: CaseSpec, id: str = "experiment") -> Case:
        return generate_case(self.implementation.contract, id, spec, self._user_supplied)

    def build_case(self, calls: tuple[Call, ...], id: str) -> Case:
        contract = self.implementation.contract
        return build_case(contract, id, calls, self.precision, self._user_supplied)

    def redraw_spec(self, spec: CaseSpec) -> CaseSpec:
        """Return `spec` with data that no experiment has used."""
        return replace(spec, key=f"experiment {next(self._draw_counter)}", forces_variant=True)

    def count_affordable_draws(self, spec: CaseSpec) -> int:
        sizes = self.corpus.get_sizes(spec)
        entry_count = math.prod(sizes.get(trait, 1) for trait in SHAPE_TRAITS)
        return min(max(ENTRIES_PER_EXPERIMENT // entry_count, MIN_DRAWS), MAX_DRAWS)

    def find_failure(self, spec: CaseSpec, max_draws: int = MAX_DRAWS) -> CaseResult | None:
        """Return a failure with these levels, or None if several draws pass."""
        draw_count = min(max_draws, self.count_affordable_draws(spec))
        return self.find_first_failure(islice(self._iter_draws(spec), draw_count))

    def _iter_draws(self, spec: CaseSpec) -> Iterator[CaseSpec]:
        if not spec.get(STATE_TRAIT):  # stateful code must not receive the same inputs twice
            yield spec
        for index in count(1):
            step = 0 if index % 3 == 0 else 3 * index + index // 2
            yield replace(self.redraw_spec(spec), variant=(spec.variant + step) % VARIANT_COUNT)

    def find_first_failure(self, specs: Iterable[CaseSpec]) -> CaseResult | None:
        """Raise `InconclusiveError` unless one of `specs` fails or passes."""
        has_passed = False
        for result in map(self.run_spec, specs):
            if result.status is Status.FAILED:
                return result
            has_passed |= result.status is Status.PASSED
        if not has_passed:
            raise InconclusiveError
        return None

    def run_spec(self, spec: CaseSpec, explain: bool = False) -> CaseResult:
        shape = tuple(self.corpus.get_sizes(spec).values())
        if time.perf_counter() > self.deadline or (
            self._shape_limit and shape not in self._shape_limit.shapes
        ):
            raise InconclusiveError
        return self.run_case(self.generate_case(spec), explain)

    def run_case(self, case: Case, explain: bool = False) -> CaseResult:
        if self._shape_limit and not self._shape_limit.allows_calls(case.calls):
            return CaseResult(case.id, str(case), Status.NOT_RUN)
        if self._evaluator is None or self._evaluator.stop_reason:
            self._evaluator = self._restart()
        result = self._evaluator.evaluate_case(case, explain)
        self._evaluator.runner.shortens_timeouts |= result.timed_out
        return result

    def run_in_new_process(self, case: Case) -> CaseResult | None:
        """Return the result if the case fails."""
        self.close()
        result = self.run_case(case, explain=True)
        return result if result.status is Status.FAILED else None

    def close(self) -> None:
        """Close the runner. The next experiment opens a new one."""
        self._cleanup.close()
        self._evaluator = None

    def _restart(self) -> Evaluator:
        start = time.perf_counter()
        self.close()
        runner = self._cleanup.enter_context(self.implementation.open())
        self.deadline += time.perf_counter() - start  # startup does not count against the budget
        return Evaluator(self.implementation.contract, runner)
