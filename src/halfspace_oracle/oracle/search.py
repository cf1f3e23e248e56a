"""Search for a failure by mutating the cases that have run.

Three kinds of goal share a budget. Each branch that few cases have taken gets more cases like
those. The cases that came nearest to their tolerance are varied. New cases are drawn, and try the
source's constants as switch points. If a branch is then still untaken, large constants are tried
as sizes. The search depends on the seed and the implementation's behaviour, never on time.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_

from .evaluator import Evaluator
from .families import get_corpus
from .families.case_spec import CaseSpec, Family
from .families.requested import list_oversized_specs
from .mutation import Mutator
from .results import CaseResult, Status

NAME = "search"
HINT = "a rarely taken code path, or a switch point between two formulas"
ROUND_COUNT = 5
NEW_CASE_BUDGET, RATIO_BUDGET, BRANCH_BUDGET = 2_500_000, 1_000_000, 20_000_000
"""In the units of `Corpus.estimate_cost`. The last is spent only on rarely taken branches."""
BUDGET_PER_BRANCH = 14_000_000
BRANCH_CASE_COUNT = 45
"""A branch is rare below this many cases, or twice as many if its other side was never taken."""
EXPLORE_UNIT = 25
"""`explore=N` multiplies the budgets, and the case count of a branch, by 1 + N / this."""
MAX_FAILURES, MAX_OVERSIZED_CASES = 10, 3


@dataclass(frozen=True)
class Goal:
    name: object
    draw_spec: Callable[[], CaseSpec]
    budget: float
    missing_case_count: float = math.inf


def search_for_failures(evaluator: Evaluator, families: Sequence[Family]) -> list[CaseResult]:
    """Run the search. It starts from `families`, and first runs those that have not run yet."""
    results = [
        result
        for family in families
        if family.name not in evaluator.results_by_family
        for result in evaluator.evaluate_family(family)
    ]
    population = [result for f in families for result in evaluator.results_by_family[f.name]]
    search, failure_count = _Search(evaluator), 0
    for round_index in range(search.round_count):
        if evaluator.stop_reason or failure_count >= MAX_FAILURES:
            break
        specs = search.draw_round(population, (round_index + 1) / search.round_count)
        new_results = evaluator.evaluate_family(Family(NAME, HINT, specs, has_fixed_cases=False))
        failure_count += sum(result.status is Status.FAILED for result in new_results)
        population += new_results
        results += new_results
    if get_corpus(evaluator.contract).takes_sample:
        for spec in list_oversized_specs(evaluator.runner.constants)[:MAX_OVERSIZED_CASES]:
            if _has_untaken_branch([*population, *results]):
                results += evaluator.evaluate_family(
                    Family(NAME, HINT, [spec], has_fixed_cases=False)
                )
    return results


def _has_untaken_branch(results: Sequence[CaseResult]) -> bool:
    """Return whether a branch was reached but one side never taken, or there is no coverage."""
    branches = reduce(or_, (result.branches for result in results), 0)
    sides = range(branches.bit_length() + 1)
    return not branches or any(branches >> s & 1 > branches >> (s ^ 1) & 1 for s in sides)


class _Search:
    def __init__(self, evaluator: Evaluator) -> None:
        options, self._corpus = evaluator.options, get_corpus(evaluator.contract)
        self._rng = CaseSpec(seed=options.seed).make_rng(NAME)
        self._mutator = Mutator(
            self._corpus, options.declared_precision, evaluator.runner.constants, self._rng
        )
        self._effort = 1 + options.explore / EXPLORE_UNIT
        self.round_count = round(ROUND_COUNT * math.sqrt(self._effort))
        self._spent: dict[object, float] = defaultdict(float)
        self._drawn_keys: set[str] = set()

    def draw_round(self, population: Sequence[CaseResult], progress: float) -> list[CaseSpec]:
        """Draw cases until each goal has spent the fraction `progress` of its budget."""
        passed = [r for r in population if r.status is Status.PASSED and r.spec and r.measurement]
        branch_goals = list(self._iter_branch_goals(population))
        has_coverage = any(result.branches for result in population)
        goals = [
            Goal("new", self._mutator.draw_spec, NEW_CASE_BUDGET * (1 if has_coverage else 2)),
            Goal("ratio", self._make_ratio_draw(passed), RATIO_BUDGET * bool(passed)),
            *branch_goals,
        ]
        specs = []
        for goal in goals:
            limit, new_specs = goal.budget * self._effort * progress, []
            for _ in range(round(400 * self._effort)):
                if self._spent[goal.name] >= limit or len(new_specs) >= goal.missing_case_count:
                    break
                cost = self._corpus.estimate_cost(spec := goal.draw_spec())
                if spec.key not in self._drawn_keys and cost < goal.budget * self._effort / 3:
                    self._drawn_keys.add(spec.key)
                    self._spent[goal.name] += cost
                    new_specs.append(spec)
            specs += new_specs
        return specs

    def _make_ratio_draw(self, passed: Sequence[CaseResult]) -> Callable[[], CaseSpec]:
        def get_magnitude(result: CaseResult) -> int:  # the ratio's last digits are noise
            assert result.measurement is not None
            return round(math.log2(result.measurement.ratio + 1e-9))

        nearest = sorted(passed, key=get_magnitude, reverse=True)[:8]
        return partial(self._draw_child, nearest, self._mutator.perturb)

    def _iter_branch_goals(self, population: Sequence[CaseResult]) -> Iterator[Goal]:
        """Yield a goal for each distinct set of cases that take a rare branch."""
        indices_by_branches = defaultdict(list)
        for index, result in enumerate(population):
            if result.spec and result.measurement:
                indices_by_branches[result.branches].append(index)
        indices_by_side = defaultdict(list)
        for branches, indices in indices_by_branches.items():
            for side in range(branches.bit_length()):
                if branches >> side & 1:
                    indices_by_side[side] += indices
        sides_by_cases: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for side, indices in sorted(indices_by_side.items()):
            sides_by_cases[tuple(sorted(indices))].append(side)
        rare_branches = []
        for indices, sides in sides_by_cases.items():
            has_untaken_side = any(side ^ 1 not in indices_by_side for side in sides)
            count = BRANCH_CASE_COUNT * self._effort * (1 + has_untaken_side) - len(indices)
            parents = [population[index] for index in indices]
            if count > 0 and all(parent.status is Status.PASSED for parent in parents):
                rare_branches.append((sides[0], parents, count))
        for side, parents, count in rare_branches:
            budget = min(BUDGET_PER_BRANCH, BRANCH_BUDGET / len(rare_branches))
            yield Goal(
                side, partial(self._draw_child, parents, self._mutator.mutate), budget, count
            )

    def _draw_child(
        self, parents: Sequence[CaseResult], mutate: Callable[[CaseSpec], CaseSpec]
    ) -> CaseSpec:
        """Mutate the cheapest of three random parents."""
        specs = [parents[index].spec for index in self._rng.integers(len(parents), size=3).tolist()]
        return mutate(min(filter(None, specs), key=self._corpus.estimate_cost))
