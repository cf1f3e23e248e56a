"""A test case: a sequence of calls, and the reference solution for the last one."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import fmean

from ..properties.contracts.contract import Contract
from ..properties.contracts.solution import Precision, ReferenceSolution
from ..utils.errors import InputError
from .families import get_corpus
from .families.case_spec import CaseSpec, Family
from .runners.calls import Call
from .storage.cache import CaseCache

MAX_PREFETCHED_ENTRIES = 5_000_000
MIN_THREADED_COST = 60_000
"""Building smaller cases is mostly Python code, which threads cannot run in parallel."""


@dataclass(frozen=True)
class Case:
    id: str
    calls: tuple[Call, ...]
    solution: ReferenceSolution | None
    invalid_reason: str = ""
    """Why the inputs cannot be evaluated. Such a case has no solution, and is not run."""
    spec: CaseSpec | None = None

    @property
    def entry_count(self) -> int:
        return math.prod(self.calls[-1].inputs.shape) if self.calls else 0

    def __str__(self) -> str:
        if not self.calls:
            return "not generated"
        last_call = self.calls[-1]
        layout = f"layout {last_call.layout}" if last_call.inputs.shape else ""
        return ", ".join(filter(None, [str(last_call.inputs), str(self.solution or ""), layout]))


class CaseQueue:
    """Takes cases from a lazy iterable, ahead of their use if there is idle time."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._iterator, self._prefetched = iter(cases), deque[Case]()
        self._entry_count = self._popped_entry_count = 0

    def prefetch(self) -> bool:
        """Build one more case. Return False if none is left, or if enough are in memory."""
        if self._entry_count >= MAX_PREFETCHED_ENTRIES or not (case := next(self._iterator, None)):
            return False
        self._prefetched.append(case)
        self._entry_count += case.entry_count
        return True

    def pop(self) -> Case | None:
        """Return the next case, which counts as being in memory until the next call."""
        self._entry_count -= self._popped_entry_count
        case = self._prefetched.popleft() if self._prefetched or self.prefetch() else None
        self._popped_entry_count = case.entry_count if case else 0
        return case


def build_case(
    contract: Contract,
    id: str,
    calls: tuple[Call, ...],
    precision: Precision,
    user_supplied: bool = False,
) -> Case:
    """Solve the last call's inputs. A `user_supplied` case runs even if it is ill-conditioned."""
    try:
        solution = contract.solve(calls[-1].inputs, precision, user_supplied=user_supplied)
    except InputError as error:
        return Case(id, calls, None, str(error))
    if user_supplied or not solution.unsolvable_reason:
        return Case(id, calls, solution)
    return Case(id, calls, None, solution.unsolvable_reason)


def generate_case(contract: Contract, id: str, spec: CaseSpec, user_supplied: bool = False) -> Case:
    precision = replace(spec.precision, tolerance_factor=spec.tolerance_factor)
    try:
        calls = get_corpus(contract).build(spec)
    except InputError as error:  # a small or discretized sample may have dependent columns
        return Case(id, (), None, str(error))
    return replace(build_case(contract, id, calls, precision, user_supplied), spec=spec)


def generate_family_cases(
    contract: Contract,
    family: Family,
    seed: int,
    precision: Precision,
    cache: CaseCache | None = None,
    use_threads: bool = False,
) -> Iterator[Case]:
    """Generate cases lazily, or load them from `cache`."""
    # An advisory family only warns, so it also runs inputs on which a naive method fails.
    user_supplied = family.user_requested or family.advisory

    def load_or_generate_case(spec: CaseSpec) -> Case:
        id, spec = f"{family.name}/{spec.key}", replace(spec, seed=seed, precision=precision)
        if cache is None:
            return generate_case(contract, id, spec, user_supplied)

        def generate_fields() -> tuple[tuple[Call, ...], ReferenceSolution | None, str]:
            case = generate_case(contract, id, spec, user_supplied)
            if case.solution:
                case.solution.prepare()
            return case.calls, case.solution, case.invalid_reason

        levels = sorted((level.trait, level.name) for level in spec.levels)
        key = contract.name, family.name, levels, replace(spec, levels=()), user_supplied
        return Case(id, *cache.get_or_build(key, generate_fields), spec)

    costs = list(map(get_corpus(contract).estimate_cost, family.specs)) or [0]
    if use_threads and fmean(costs) >= MIN_THREADED_COST and max(costs) < MAX_PREFETCHED_ENTRIES:
        with ThreadPoolExecutor(2) as executor:
            yield from executor.map(load_or_generate_case, family.specs, buffersize=4)
    else:
        yield from map(load_or_generate_case, family.specs)
