"""Select the groups of cases that a check runs, from its options."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from ..properties.contracts.contract import Contract
from ..utils.errors import InputError
from ..utils.validation import as_choice
from . import approximate, search
from .evaluator import Evaluator
from .families import get_corpus
from .families.case_spec import Family, make_case_spec
from .families.requested import SIZE_HINT, make_size_family, make_sized_spec, make_threshold_family
from .options import Options
from .results import CaseResult, GroupResult, Status
from .storage import replay
from .timing import make_user_data_check, time_specs
lazy from .property_groups import evaluate_property, list_properties  # Hypothesis is slow to import

KNOWN_FAILURE_SEEDS = range(5)
"""A family that is known to fail is an unexpected pass only if it passes on all of these too."""


@dataclass(frozen=True)
class Group:
    """A family of cases or a property, with the function that evaluates it."""

    name: str
    exposes: str
    evaluate: Callable[[Evaluator], list[CaseResult]]
    advisory: bool = False
    user_requested: bool = False
    timed: bool = False
    """Whether the group needs a runner without line tracing, which would slow it down."""
    has_fixed_cases: bool = True
    """As for a `Family`."""

    def run(self, evaluator: Evaluator) -> GroupResult:
        start = time.perf_counter()
        cases = [evaluator.review_result(case, self.advisory) for case in self.evaluate(evaluator)]
        return GroupResult(
            self.name,
            self.exposes,
            tuple(cases),
            self.advisory,
            self.user_requested,
            evaluator.options.known_failures.get(self.name),
            time.perf_counter() - start,
            has_fixed_cases=self.has_fixed_cases,
        )


def plan_groups(contract: Contract, options: Options) -> list[Group]:
    """Return the groups to run. `options.only` does not filter out user-requested groups."""
    contract.validate_precision(options.precision)
    corpus = get_corpus(contract)
    if not corpus.takes_sample:
        for name in ("sizes", "data", "approximate", "array_namespace"):
            if getattr(options, name):
                raise InputError(f"{contract.name} takes no sample, but {name} needs one")
    groups = list(
        (_plan_approximate_groups if options.approximate else _plan_exact_groups)(contract, options)
    )
    only = [options.only] if isinstance(options.only, str) else options.only
    names = [group.name for group in groups]
    for name in [*only, *(id.partition("/")[0] for id in options.known_failures)]:
        if name not in names:  # `max_shapes` leaves the properties out, but they may be named
            omitted_names = [] if options.approximate else list_properties(contract)
            as_choice(
                name,
                "a family or property",
                dict.fromkeys([*names, *omitted_names, replay.SAVED_GROUP_NAME]),
            )
    groups = [group for group in groups if group.name in only or group.user_requested or not only]
    if options.failures is None or options.approximate:
        return groups
    saved_cases = replay.load_saved_failures(Path(options.failures), contract, options, only)
    evaluate = partial(replay.evaluate_saved_failures, saved_cases)
    saved_group = Group(replay.SAVED_GROUP_NAME, "a bug that an earlier check found", evaluate)
    return [saved_group, *groups] if saved_cases else groups


def _plan_exact_groups(contract: Contract, options: Options) -> Iterator[Group]:
    corpus, precision = get_corpus(contract), options.declared_precision
    families = corpus.list_families(precision, options.seed)

    make_thresholds = cache(partial(make_threshold_family, corpus))

    def get_threshold_family(evaluator: Evaluator) -> Family:
        return make_thresholds(tuple(evaluator.runner.constants if corpus.takes_sample else ()))

    def run_search(evaluator: Evaluator) -> list[CaseResult]:
        initial_families = [
            family
            for family in [*families, get_threshold_family(evaluator)]
            if not (family.advisory or family.name in options.known_failures)
        ]
        return search.search_for_failures(evaluator, initial_families)

    _validate_case_ids(options.known_failures, families)
    yield from map(_make_family_group, families)
    if corpus.takes_sample:
        yield Group(
            "thresholds",
            "a code path that is guarded by a constant in the source",
            lambda evaluator: evaluator.evaluate_family(get_threshold_family(evaluator)),
            has_fixed_cases=False,
        )
    yield Group(search.NAME, search.HINT, run_search, has_fixed_cases=False)
    if options.sizes:
        family = make_size_family(options.sizes, precision, varies_k=not options.max_shapes)
        yield _make_family_group(family)
    if corpus.takes_sample and not options.max_shapes:  # each example has a shape of its own
        for name, hint in list_properties(contract).items():
            yield Group(name, hint, partial(evaluate_property, name), has_fixed_cases=False)
    timed_group = partial(Group, user_requested=True, timed=True)
    if options.data is not None:
        check_user_data = make_user_data_check(contract, options.data, precision)
        yield timed_group("your-data", "a bug that your data trigger", check_user_data)
    if options.timed and (options.sizes or options.data is None):
        specs = [make_sized_spec(*size) for size in options.timed_sizes]
        specs = specs if corpus.takes_sample else [make_case_spec([], 0)]
        yield timed_group("timed", SIZE_HINT, partial(time_specs, specs))


def _validate_case_ids(names: Iterable[str], families: list[Family]) -> None:
    """Reject an id that its family lacks. The ids of random cases depend on the seed."""
    keys_by_family = {f.name: [s.key for s in f.specs] for f in families if f.has_fixed_cases}
    for name in names:
        family_name, separator, key = name.partition("/")
        if separator and family_name in keys_by_family:
            as_choice(key, f"a known failure's case in {family_name}", keys_by_family[family_name])


def _make_family_group(family: Family) -> Group:
    evaluate = partial(_evaluate_family, family)
    flags = family.advisory, family.user_requested
    return Group(family.name, family.hint, evaluate, *flags, has_fixed_cases=family.has_fixed_cases)


def _evaluate_family(family: Family, evaluator: Evaluator) -> list[CaseResult]:
    """Evaluate a family. If it is known to fail but passes, try other seeds."""
    results, options = evaluator.evaluate_family(family), evaluator.options
    if family.name in options.known_failures and family.has_fixed_cases:
        for seed in (seed for seed in KNOWN_FAILURE_SEEDS if seed != options.seed):
            if any(result.status is Status.FAILED for result in results):
                break
            other_results = evaluator.evaluate_family(family, seed)
            results += [result for result in other_results if result.status is Status.FAILED]
    return results


def _plan_approximate_groups(contract: Contract, options: Options) -> Iterator[Group]:
    shape_count = len(get_corpus(contract).models) * len(options.timed_sizes)
    if options.max_shapes and options.max_shapes < shape_count:
        raise InputError(
            f"max_shapes is {options.max_shapes}, but approximate needs up to {shape_count}: "
            "one for each size and data model"
        )
    trials = approximate.AccuracyTrials(contract, options)
    hint = "an error against the ground truth that exceeds the allowed multiple of the reference's"
    yield Group("accuracy", hint, trials.check_accuracy, user_requested=True, timed=True)
    for name, hint in approximate.INPUT_TRANSFORMS.items():
        yield Group(name, hint, partial(trials.check_transformed, name), timed=True)
