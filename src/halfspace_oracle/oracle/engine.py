"""Run the groups of a check, diagnose the failures, and build the report."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..properties.contracts import CONTRACTS
from ..utils.errors import InputError
from ..utils.validation import as_choice
from .evaluator import Evaluator
from .families import get_corpus
from .options import Options
from .plan import Group, plan_groups
from .results import CaseResult, GroupResult, Report, Status
from .runners.calls import Runner
from .runners.implementation import DEFAULT_TIMEOUT_SECONDS, Implementation, ImplementationSpec
from .runners.targets import find_target
from .shapes import ShapeLimit
from .storage.cache import CaseCache
from .storage.replay import save_failures
lazy from ..utils.blas import use_blas_threads
lazy from .diagnosis.selection import diagnose_failures

DIAGNOSIS_SECONDS = 8
"""The minimum time budget for diagnosis. A longer check gets its own duration."""


def check(
    algorithm: str, candidate: ImplementationSpec, *, timeout: float | None = None, **options: Any
) -> Report:
    """Test an implementation against a contract.

    Parameters
    ----------
    algorithm : {"spectral", "contrastive", "whiten", "truncated"}
        The name of the contract.
    candidate : callable, str or sequence of str
        The implementation. A function is called in this process. A target such as
        "file.py:function", or a command, runs in a subprocess, where a crash or a timeout
        fails only one case.
    timeout : float, optional
        Seconds per call in a subprocess, 30 by default. Not allowed with a function.
    **options
        The fields of `Options`.

    Returns
    -------
    Report
        The results. Its truth value is whether the check passed.

    Raises
    ------
    ValueError
        If an argument is invalid, or the implementation cannot be started.
    """
    check_options = Options(**options)
    implementation = make_implementation(algorithm, candidate, timeout, check_options)
    groups = plan_groups(implementation.contract, check_options)
    report = run_check(implementation, groups, check_options)
    if check_options.failures is None:
        return report
    return save_failures(report, implementation, Path(check_options.failures))


def make_implementation(
    contract: str, spec: ImplementationSpec, timeout: float | None, options: Options
) -> Implementation:
    contract = as_choice(contract, "algorithm", CONTRACTS)
    if callable(spec) and timeout is not None:
        raise InputError(
            f"timeout={timeout} cannot be enforced on a function in this process: pass the target "
            f"{find_target(spec) or 'file.py:function'!r} instead, which runs in a worker process"
        )
    timeout = DEFAULT_TIMEOUT_SECONDS if timeout is None else timeout
    return Implementation(CONTRACTS[contract], spec, timeout, options.array_type)


@contextmanager
def _open_runner(implementation: Implementation, timed: bool) -> Generator[Runner]:
    """Limit BLAS to one thread, unless `timed`: idle threads busy-wait, and the cases are small."""
    with ExitStack() as cleanup:

        def limit_threads() -> None:  # this imports SciPy, which takes as long as a worker's start
            if get_corpus(implementation.contract).takes_sample and not timed:
                cleanup.enter_context(use_blas_threads(1))

        yield cleanup.enter_context(
            implementation.open("timed" if timed else "traced", limit_threads)
        )


def run_check(
    implementation: Implementation,
    groups: Sequence[Group],
    options: Options,
    on_group_result: Callable[[GroupResult], object] = lambda _: None,
    diagnose: bool = True,
) -> Report:
    contract, start, results = implementation.contract, time.perf_counter(), []
    stop_reason, unreached, diagnosis_timeout = "", None, implementation.timeout
    takes_sample = get_corpus(contract).takes_sample
    # A case without a sample is cheaper to solve than to load.
    cache = CaseCache() if takes_sample and not options.no_cache else None
    is_limited = takes_sample and options.max_shapes and not options.approximate
    shape_limit = ShapeLimit(contract, options) if is_limited else None
    pending_groups = deque(sorted(groups, key=lambda group: group.timed))
    while pending_groups and not stop_reason:
        timed = pending_groups[0].timed
        with _open_runner(implementation, timed) as runner:
            evaluator = Evaluator(contract, runner, options, cache, shape_limit)
            while pending_groups and pending_groups[0].timed == timed and not evaluator.stop_reason:
                if (result := pending_groups.popleft().run(evaluator)).cases:
                    results.append(result)
                    on_group_result(result)
        stop_reason = evaluator.stop_reason
        # Line coverage is meaningful only if the whole corpus ran.
        if diagnose and not (timed or stop_reason or options.only):
            unreached = runner.unreached
        if runner.shortens_timeouts:
            diagnosis_timeout = min(diagnosis_timeout, runner.expected_max_seconds)
    results += [
        GroupResult(g.name, g.exposes, (CaseResult(g.name, "the whole group", Status.NOT_RUN),))
        for g in pending_groups
    ]
    if cache:
        cache.prune()
    if diagnose and not options.approximate and any(result.failures for result in results):
        timed_out_seconds = (
            implementation.timeout if diagnosis_timeout < implementation.timeout else 0
        )
        diagnosis_seconds = max(DIAGNOSIS_SECONDS, time.perf_counter() - start - timed_out_seconds)
        short_timeout_implementation = replace(implementation, timeout=diagnosis_timeout)
        with use_blas_threads(1):
            results = diagnose_failures(
                results, short_timeout_implementation, options, shape_limit, diagnosis_seconds
            )
    return Report(
        contract.name,
        str(implementation),
        options.seed,
        options.precision,
        tuple(results),
        time.perf_counter() - start,
        stop_reason,
        options.tolerance,
        options.approximate,
        options.min_speedup,
        unreached,
        [shape_limit.describe()] if shape_limit else [],
    )
