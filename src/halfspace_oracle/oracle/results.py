"""The result types of a check."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ..properties.contracts.solution import ErrorMeasurement
from .families.case_spec import CaseSpec
from .runners.calls import Call
from .runners.coverage import Line
from .speedup import CallTiming, Timing, summarize_timings

BEST_STABILITY_GRADE = "loses κ"


class Status(StrEnum):
    """The outcome of a case or of a group."""

    PASSED = "passed"
    FAILED = "failed"
    UNJUDGED = "not judged"
    """The rounding tolerance is too wide to detect a bug. This never counts as a pass."""
    NOT_RUN = "not run"
    """The check had stopped early."""
    WARNED = "warning"
    """The output differs from the reference's, where a correct implementation may differ."""
    KNOWN = "known failure"
    STALE = "unexpected pass"
    """Listed in `known_failures`, but passed on several seeds. This fails the check."""


@dataclass(frozen=True)
class Accuracy:
    """The errors of the implementation and of the reference against one model's ground truth."""

    model: str
    errors: Sequence[float]
    reference_errors: Sequence[float]
    timings: Sequence[CallTiming]
    """`errors`, `reference_errors` and `timings` have one entry per sample."""
    ratio: float
    """The geometric mean of `errors / reference_errors`."""
    interval: tuple[float, float]


@dataclass(frozen=True)
class CaseResult:
    """The result of one test case."""

    id: str
    description: str
    status: Status
    measurement: ErrorMeasurement | None = None
    """None if the case was not judged, or the implementation returned no valid output."""
    message: str = ""
    """The failure message, or the reason why the case was not judged."""
    output: str = ""
    """The implementation's traceback, or the end of its stderr."""
    stable: bool | None = None
    """Whether the error grew no faster than κ. None unless the case is ill-conditioned."""
    timed_out: bool = False
    has_wrong_interface: bool = False
    step: str | None = None
    """The algorithm step of the known bug that matches the output, if there is one."""
    expected: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """For a replayed case: the expected intermediate values, and the actual outputs."""
    timings: Sequence[CallTiming] = field(default=(), repr=False)
    seconds: float = 0.0
    """The time that the implementation took."""
    branches: int = field(default=0, repr=False)
    """The branches that the implementation took, as a bit mask."""
    missing_tolerance: float = math.inf
    """For a failure: the increase of the option `tolerance` with which the case would pass."""
    accuracy: Accuracy | None = None
    spec: CaseSpec | None = field(default=None, repr=False)
    calls: tuple[Call, ...] = field(default=(), repr=False)
    """For a failure: the calls that make up the case."""
    earlier_calls: tuple[Call, ...] = field(default=(), repr=False)
    """For a failure: the recorded calls that preceded `calls`."""


@dataclass(frozen=True)
class Diagnosis:
    """The input traits that a failure depends on, found by removing them one at a time."""

    needs: tuple[str, ...]
    """The traits without which the case passes. Empty if none was shown to matter."""
    levels: Mapping[str, str]
    """The level of each trait in `needs`, in the minimal failing case."""
    begins: Mapping[str, tuple[int, int]]
    """For each size with an exact boundary: the last passing count, and the first failing one."""
    untested: tuple[str, ...]
    """The traits that could not be removed, or that remained when the diagnosis timed out."""
    summary: str = ""
    """The diagnosis as one sentence."""

    def __str__(self) -> str:
        return self.summary


@dataclass(frozen=True)
class MinimizedFailure:
    """A failing case after minimization, with its diagnosis."""

    case: CaseResult
    diagnosis: Diagnosis | None
    reproduced: bool | None
    """Whether the case's calls failed again in a new process. None if that was not tried."""
    rank: int = 0
    """The position in the order of importance, from 0."""
    original_id: str = ""
    """The id of the case from which `case` was minimized."""
    advice: str = ""
    """A common mistake that an experiment has confirmed, or an option that would help."""


@dataclass(frozen=True)
class Replay:
    """The file of a saved failure, and the command that replays it."""

    path: str
    command: str
    calls: int
    reproduced: bool | None


@dataclass(frozen=True)
class GroupResult:
    """The results of one family of cases, or of one property."""

    name: str
    exposes: str
    """The kind of bug that the group tests for. It is not a finding about this implementation."""
    cases: tuple[CaseResult, ...]
    advisory: bool = False
    user_requested: bool = False
    known_failure_reason: str | None = None
    """The user's reason for expecting a failure."""
    seconds: float = 0.0
    minimized_failure: MinimizedFailure | None = None
    replay: Replay | None = None
    has_fixed_cases: bool = True
    """As for a `Family`. Only then must a known failure occur."""

    def count(self, *statuses: Status) -> int:
        return sum(case.status in statuses for case in self.cases)

    @property
    def hint(self) -> str:
        """The diagnosis as text, or `exposes` if there is no diagnosis."""
        return (
            str(self.minimized_failure.diagnosis)
            if self.minimized_failure and self.minimized_failure.diagnosis
            else self.exposes
        )

    @property
    def judged(self) -> int:
        return self.count(Status.PASSED, Status.FAILED, Status.KNOWN)

    @property
    def failed(self) -> int:
        return self.count(Status.FAILED, Status.KNOWN)

    @property
    def worst_ratio(self) -> float | None:
        """The largest ratio of error to tolerance."""
        return max(
            (case.measurement.ratio for case in self.cases if case.measurement), default=None
        )

    @property
    def failures(self) -> list[CaseResult]:
        """The failed cases: small inputs first, then fewest levels, then largest error ratio."""

        def get_sort_key(case: CaseResult) -> tuple[bool, int, float, bool, float]:
            size = math.prod(case.calls[-1].inputs.shape) if case.calls else math.inf
            ratio = case.measurement.ratio if case.measurement else math.inf
            return (
                size > 5000,
                len(case.spec.levels) if case.spec else 0,
                size,
                not case.step,
                -ratio,
            )

        failures = [case for case in self.cases if case.status is Status.FAILED]
        failures_without_output = [case for case in failures if case.measurement is None]
        return sorted(
            failures_without_output if self.advisory and failures_without_output else failures,
            key=get_sort_key,
        )

    @property
    def failure(self) -> CaseResult | None:
        """The minimized failing case if there is one, or else the first of `failures`."""
        return (
            self.minimized_failure.case
            if self.minimized_failure
            else next(iter(self.failures), None)
        )

    @property
    def status(self) -> Status:
        if failures := self.failures:
            if self.known_failure_reason is not None:
                return Status.KNOWN
            return Status.WARNED if self.advisory and failures[0].measurement else Status.FAILED
        if self.count(Status.NOT_RUN):
            return Status.NOT_RUN
        if self.count(Status.KNOWN):
            return Status.KNOWN
        if not self.judged or (self.user_requested and self.count(Status.UNJUDGED)):
            return Status.UNJUDGED
        must_fail = self.known_failure_reason is not None and self.has_fixed_cases
        return Status.STALE if must_fail else Status.PASSED


@dataclass(frozen=True)
class Report:
    """The results of a check. Its truth value is `passed`."""

    algorithm: str
    """The contract's name."""
    target: str
    seed: int
    precision: str
    groups: tuple[GroupResult, ...] = field(repr=False)
    seconds: float
    abort_reason: str = ""
    tolerance: float = 0.0
    approximate: float | None = None
    min_speedup: float | None = None
    unreached: Sequence[Line] | None = None
    """The implementation's lines that no case executed. None if they could not be traced."""
    notes: Sequence[str] = ()

    def filter_groups(self, *statuses: Status) -> list[GroupResult]:
        return [group for group in self.groups if group.status in statuses]

    @property
    def cases(self) -> list[CaseResult]:
        return [case for group in self.groups for case in group.cases]

    @property
    def leads(self) -> list[GroupResult]:
        """The groups whose failures were minimized, in the order of their `rank`.

        Every other failing case satisfies the conditions of one of their diagnoses.
        """
        groups_by_rank = {
            group.minimized_failure.rank: group for group in self.groups if group.minimized_failure
        }
        return [groups_by_rank[rank] for rank in sorted(groups_by_rank)] or self.filter_groups(
            Status.FAILED
        )[:3]

    @property
    def diagnosis(self) -> list[Diagnosis]:
        """The diagnoses of `leads`, in the same order."""
        minimized_failures = [
            group.minimized_failure for group in self.leads if group.minimized_failure
        ]
        return [failure.diagnosis for failure in minimized_failures if failure.diagnosis]

    @property
    def timings(self) -> tuple[Timing, ...]:
        """The median durations and the speedup for each timed shape."""
        return summarize_timings(timing for case in self.cases for timing in case.timings)

    @property
    def accuracies(self) -> list[Accuracy]:
        return [case.accuracy for case in self.cases if case.accuracy]

    @property
    def judged(self) -> int:
        return sum(group.judged for group in self.groups)

    @property
    def unjudged(self) -> int:
        return sum(group.count(Status.UNJUDGED) for group in self.groups)

    @property
    def worst_ratio(self) -> float | None:
        """The largest ratio of error to tolerance, excluding warnings and known failures."""
        groups = self.filter_groups(Status.PASSED, Status.FAILED, Status.STALE, Status.NOT_RUN)
        return max(
            (group.worst_ratio for group in groups if group.worst_ratio is not None), default=None
        )

    @property
    def objections(self) -> list[str]:
        """Every reason why the check fails."""
        reasons = []
        if failed := self.filter_groups(Status.FAILED):
            reasons.append(f"failed in {', '.join(group.name for group in failed)}")
        if stale := self.filter_groups(Status.STALE):
            reasons.append(f"known failures now pass: {', '.join(group.name for group in stale)}")
        if self.abort_reason:
            reasons.append(f"stopped early: {self.abort_reason}")
        elif unjudged_names := [
            group.name for group in self.filter_groups(Status.UNJUDGED) if group.user_requested
        ]:
            reasons.append(f"could not judge the requested cases: {', '.join(unjudged_names)}")
        elif 3 * self.judged <= self.unjudged:
            reasons.append("too few cases could be judged")
        return reasons + self.speed_objections

    @property
    def speed_objections(self) -> list[str]:
        return [
            f"at {timing.rows} x {timing.columns} the implementation has {timing.speedup:.3g} "
            f"times the reference's speed, but min_speedup is {self.min_speedup:g}"
            for timing in self.timings
            if self.min_speedup and timing.speedup < self.min_speedup
        ]

    @property
    def passed(self) -> bool:
        return not self.objections

    def __bool__(self) -> bool:
        return self.passed

    @property
    def stability(self) -> str | None:
        """Either `loses κ`, the best possible, or `loses κ²`. None if it was not measured."""
        graded_cases = [case for case in self.cases if case.stable is not None]
        if not graded_cases or any(case.status is Status.FAILED for case in graded_cases):
            return None
        return BEST_STABILITY_GRADE if all(case.stable for case in graded_cases) else "loses κ²"
