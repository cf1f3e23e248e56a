"""Save a check's failures, and run a saved one again."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...properties.contracts.contract import Contract
from ...utils.errors import InputError
from ...utils.files import write_unique_file
from ..cases import Case, build_case
from ..evaluator import Evaluator
from ..options import Options
from ..results import CaseResult, GroupResult, Replay, Report
from ..runners.calls import Call
from ..runners.implementation import Implementation
from .saved import SavedCase, encode_case, load_case

FAILURES_DIRECTORY = Path("halfspace-failures")
SAVED_GROUP_NAME = "saved-failures"
MAX_SAVED_FAILURES = 20


def replay_calls(saved: SavedCase, evaluator: Evaluator) -> list[CaseResult]:
    """Evaluate each call in order, and record the last one's solution."""
    ids = [*(f"{saved.id} (call {i})" for i in range(len(saved.calls) - 1)), saved.id]
    cases = [
        _build_case(saved, id, (call,), evaluator.options)
        for id, call in zip(ids, saved.calls, strict=True)
    ]
    *earlier_results, last_result = map(evaluator.evaluate_case, cases)
    output_shapes = saved.contract.get_output_shapes(saved.calls[-1].inputs)
    solution, outputs = cases[-1].solution, evaluator.last_outputs
    actual_values = dict(zip(output_shapes, outputs, strict=False))
    actual_values |= solution.get_comparable_values(outputs) if solution and outputs else {}
    values = solution.get_intermediate_values() if solution else {}
    values |= {f"your {name}": value for name, value in actual_values.items()}
    return [*earlier_results, replace(last_result, expected=values)]


def _build_case(saved: SavedCase, id: str, calls: tuple[Call, ...], options: Options) -> Case:
    precision = replace(options.declared_precision, tolerance_factor=saved.tolerance_factor)
    return build_case(saved.contract, id, calls, precision, saved.user_supplied)


def load_saved_failures(
    directory: Path, contract: Contract, options: Options, only: Sequence[str]
) -> dict[str, SavedCase]:
    """Return the newest saved failures that this check's options select, by file name."""
    saved_cases, paths = {}, []
    with suppress(OSError):
        paths = sorted(directory.glob(f"{contract.name}-*.npz"), key=lambda p: -p.stat().st_mtime)
    for path in paths:
        with suppress(InputError, OSError):  # the directory may hold other files
            saved = load_case(path)
            names = {saved.id.partition("/")[0], *saved.tags}
            if (
                (saved.contract, saved.precision) == (contract, options.precision)
                and names.isdisjoint(options.known_failures)
                and (not only or SAVED_GROUP_NAME in only or not names.isdisjoint(only))
            ):
                saved_cases[path.name] = saved
        if len(saved_cases) == MAX_SAVED_FAILURES:
            break
    return saved_cases


def evaluate_saved_failures(
    saved_cases: dict[str, SavedCase], evaluator: Evaluator
) -> list[CaseResult]:
    return evaluator.evaluate_cases(
        _build_case(saved, f"{SAVED_GROUP_NAME}/{name}", saved.calls, evaluator.options)
        for name, saved in saved_cases.items()
    )


def save_failures(report: Report, implementation: Implementation, directory: Path) -> Report:
    """Save each minimized failure in `directory`, and add its replay command to the report."""

    def save_failure(group: GroupResult) -> GroupResult:
        minimized, failure = group.minimized_failure, group.failure
        if minimized:
            name = re.sub(r"[^\w.-]", "-", f"{report.algorithm}-{minimized.case.id}")[:100]
            path = write_unique_file(directory / f"{name}.npz", encode_failure(group))
        elif failure and group.name == SAVED_GROUP_NAME:
            path = directory / failure.id.partition("/")[2]
        else:
            return group
        assert failure is not None
        tolerance_option = ["--tolerance", repr(report.tolerance)] if report.tolerance else []
        command = shlex.join(
            [*implementation.get_command_line(), *tolerance_option, "--replay", str(path)]
        )
        reproduced = minimized.reproduced if minimized else True
        return replace(group, replay=Replay(str(path), command, len(failure.calls), reproduced))

    def encode_failure(group: GroupResult) -> bytes:
        assert group.minimized_failure is not None
        case = group.minimized_failure.case
        families = sorted(filter(None, case.spec.families)) if case.spec else []
        saved = SavedCase(
            case.id,
            implementation.contract,
            report.precision,
            case.calls,
            group.user_requested,
            case.spec.tolerance_factor if case.spec else 1.0,
            (*families, group.minimized_failure.original_id),
        )
        return encode_case(saved)

    return replace(report, groups=tuple(map(save_failure, report.groups)))
