"""Select the failures to diagnose."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from ...utils.errors import InputError
from ..families.case_spec import SHAPE_TRAITS, CaseSpec
from ..options import Options
from ..results import CaseResult, GroupResult, MinimizedFailure, Status
from ..runners.implementation import Implementation
from ..shapes import ShapeLimit
from ..storage.replay import SAVED_GROUP_NAME
from .advice import suggest_tolerance
from .experiments import ENTRIES_PER_EXPERIMENT, STATE_TRAIT, Experiments
from .minimizer import FailureMinimizer

MAX_DIAGNOSED_FAILURES = 3
_SHAPE_LIMIT_ADVICE = (
    "--max-shapes allows no shape on which to test each size alone. "
    "Omit it, and select this family with --only"
)


def diagnose_failures(
    groups: Sequence[GroupResult],
    implementation: Implementation,
    options: Options,
    shape_limit: ShapeLimit | None,
    seconds: float,
) -> list[GroupResult]:
    """Diagnose the top-ranked failure, and then those that no earlier diagnosis explains."""
    deadline, diagnosed_failures, minimized_failures = time.perf_counter() + seconds, {}, []
    groups_by_name = {group.name: group for group in groups}
    for name, failure in _rank_failures(groups):
        if minimized_failures and (
            len(minimized_failures) >= MAX_DIAGNOSED_FAILURES or time.perf_counter() > deadline
        ):
            break
        if (
            name not in diagnosed_failures
            and failure.calls
            and not _is_explained(failure, minimized_failures)
        ):
            minimized = MinimizedFailure(failure, None, None)
            # An implementation that cannot be restarted loses only its diagnosis.
            with ExitStack() as cleanup, suppress(InputError):
                experiments = Experiments(
                    implementation,
                    options.declared_precision,
                    shape_limit,
                    deadline,
                    cleanup,
                    groups_by_name[name].user_requested,
                )
                minimized = FailureMinimizer(experiments).minimize(failure)
            if not (minimized.advice or minimized.case.step):
                advice = suggest_tolerance(groups_by_name[name].failures, options.tolerance)
                minimized = replace(minimized, advice=advice)
            untested_traits = minimized.diagnosis.untested if minimized.diagnosis else ()
            if shape_limit and not minimized.advice and {*SHAPE_TRAITS, "k"} & {*untested_traits}:
                minimized = replace(minimized, advice=_SHAPE_LIMIT_ADVICE)
            required_traits = minimized.diagnosis and minimized.diagnosis.needs
            if required_traits not in [
                other.diagnosis and other.diagnosis.needs for other in minimized_failures
            ]:
                diagnosed_failures[name] = replace(
                    minimized, rank=len(diagnosed_failures), original_id=failure.id
                )
            minimized_failures.append(minimized)
    return [
        replace(group, minimized_failure=diagnosed_failures.get(group.name)) for group in groups
    ]


def _rank_failures(groups: Sequence[GroupResult]) -> list[tuple[str, CaseResult]]:
    """Sort first the failures whose levels fail most often: a rare failure may be chance."""
    case_counts, failure_counts = Counter[object](), Counter[object]()
    for case in (case for group in groups for case in group.cases if case.spec):
        assert case.spec is not None
        case_counts.update(names := _list_level_kinds(case.spec))
        failure_counts.update(names if case.status is Status.FAILED else [])

    def compute_failure_rate(case: CaseResult) -> float:
        names = _list_level_kinds(case.spec) if case.spec else [""]
        return max((failure_counts[name] / (case_counts[name] + 1) for name in names), default=1)

    failures = [
        (group.name, case)
        for group in groups
        if group.status is Status.FAILED and group.name != SAVED_GROUP_NAME
        for case in group.failures
    ]
    min_failure_rate = 0.6 * max((compute_failure_rate(case) for _, case in failures), default=0)

    def get_rank(case: CaseResult) -> tuple[bool, bool]:
        entry_count = math.prod(case.calls[-1].inputs.shape) if case.calls else 0
        return entry_count > ENTRIES_PER_EXPERIMENT, compute_failure_rate(case) < min_failure_rate

    return sorted(failures, key=lambda entry: get_rank(entry[1]))


def _list_level_kinds(spec: CaseSpec) -> list[object]:
    """Identify each level by its name, or by its range if it is continuous."""
    return [(level.trait, level.family) if level.origin else level.name for level in spec.levels]


def _is_explained(case: CaseResult, diagnosed_failures: Sequence[MinimizedFailure]) -> bool:
    """Return whether `case` has all the traits that an earlier diagnosis requires.

    Every case counts as having earlier calls. A property's example has no known traits, so any
    diagnosis explains it.
    """
    if case.spec is None:
        return bool(diagnosed_failures)
    traits = {STATE_TRAIT, *(level.trait for level in case.spec.levels)}
    return any(
        not minimized.diagnosis or traits.issuperset(minimized.diagnosis.needs)
        for minimized in diagnosed_failures
    )
