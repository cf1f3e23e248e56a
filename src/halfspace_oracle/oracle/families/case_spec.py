"""Specify a case by its traits. The baseline input has none, and each level sets one."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...properties.contracts.contract import Inputs
from ...properties.contracts.solution import Outputs, Precision
from ..runners.calls import Call

GENERATOR_VERSION = 3
"""Increment this with any change that generates different inputs from the same seed."""

TRAITS = (
    *("rows", "k", "columns", "layout", "row-order", "scale", "units", "offset", "conditioning"),
    *("settings", "class-balance", "values", "earlier-calls"),
)
"""In the order of removal during diagnosis: sizes first, which makes the other tests cheap."""

SHAPE_TRAITS = ("rows", "columns")
"""The sizes of the sample. Any other size is an integer argument of the same name, such as `k`."""

VARIANT_COUNT = 6
"""The number of variants of a spec. They exercise different branches of the algorithm."""


@dataclass(frozen=True, eq=False)
class Level:
    """A value of a trait that differs from the baseline input's."""

    trait: str
    name: str
    """Part of the case id, and therefore of the random seed."""
    value: Any
    family: str = ""
    """The family that tests this level in isolation."""
    controlled_traits: tuple[str, ...] = ()
    """Other traits whose values this level determines, or depends on."""
    description: str = ""
    """A clause that completes "fails only when: ...". If empty, the diagnosis shows `name`."""
    origin: tuple[LevelRange, float] | None = None
    """For a level of a continuous range: that range, and the level's magnitude."""


@dataclass(frozen=True, eq=False)
class LevelRange:
    """The levels `make_level(magnitude)`, for any magnitude from `low` to `high`."""

    make_level: Callable[[float], Level]
    low: float
    high: float
    digits: int = 4
    """A magnitude is rounded, so that the level's name determines its value."""

    def get_level(self, magnitude: float, min_digits: int = 0) -> Level:
        digits = max(self.digits, min_digits)
        magnitude = float(f"{min(max(magnitude, self.low), self.high):.{digits}g}")
        return replace(self.make_level(magnitude), origin=(self, magnitude))


@dataclass(frozen=True)
class Choice:
    """Equally likely levels or ranges of one trait, and the probability of drawing any of them."""

    probability: float
    options: Sequence[Level | LevelRange]

    @property
    def trait(self) -> str:
        first = self.options[0]
        return (first.make_level(first.low) if isinstance(first, LevelRange) else first).trait


@dataclass(frozen=True)
class Stratum:
    """A number of random cases, whose `choices` replace the corpus's for the same traits."""

    case_count: int
    choices: Sequence[Choice] = ()
    density: float = 1.0
    """Multiplies the other traits' probabilities. Few cases must each try more."""


@dataclass(frozen=True)
class CaseSpec:
    """Everything that determines a case's inputs, apart from `GENERATOR_VERSION`."""

    levels: tuple[Level, ...] = ()
    variant: int = 0
    key: str = ""
    """Seeds the random generators. It does not change when a level is removed."""
    seed: int = 0
    precision: Precision = field(default_factory=Precision)
    forces_variant: bool = True
    """Whether to redraw until the variant's branch is taken. Otherwise it is only likely."""
    is_random: bool = False

    @property
    def tolerance_factor(self) -> float:
        """Among so many random cases, correct code comes nearer to its tolerance than elsewhere."""
        return self.precision.choose(16.0, 4.0) if self.is_random else 1.0

    def get(self, trait: str, default: Any = None) -> Any:
        return next((level.value for level in self.levels if level.trait == trait), default)

    @property
    def controlled_traits(self) -> set[str]:
        return {trait for level in self.levels for trait in level.controlled_traits}

    @property
    def families(self) -> set[str]:
        return {level.family for level in self.levels}

    def remove_traits(self, *traits: str) -> Self:
        return replace(
            self, levels=tuple(level for level in self.levels if level.trait not in traits)
        )

    def with_levels(self, *levels: Level) -> Self:
        other_levels = self.remove_traits(*(level.trait for level in levels)).levels
        return replace(self, levels=(*other_levels, *levels))

    def make_rng(self, purpose: str) -> np.random.Generator:
        name = f"{GENERATOR_VERSION}/{self.key}/{self.variant}/{purpose}"
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Family:
    name: str
    hint: str
    """The kind of bug that the family tests for."""
    specs: Sequence[CaseSpec]
    advisory: bool = False
    """Whether a correct implementation may differ here, so that a mismatch is only a warning."""
    user_requested: bool = False
    """Whether the user requested these cases. The check then fails unless they are judged."""
    has_fixed_cases: bool = True
    """False if the seed or the implementation selects the cases, from other families' levels."""


def make_case_specs(
    *choices: Iterable[Level | None], variants: Iterable[int] = range(3)
) -> list[CaseSpec]:
    """Return the Cartesian product of `choices` and `variants`. None is the baseline level."""
    combinations: list[tuple[Level, ...]] = [()]
    for choice in map(list, choices):
        combinations = [(*c, *filter(None, [level])) for c in combinations for level in choice]
    variants = list(variants)
    return [make_case_spec(levels, variant) for levels in combinations for variant in variants]


def make_case_spec(levels: Sequence[Level], variant: int) -> CaseSpec:
    return CaseSpec(
        tuple(levels), variant, "_".join([*(level.name for level in levels), str(variant)])
    )


@dataclass(frozen=True)
class GroundTruthModel:
    """A data model with a known ground truth, for evaluating an approximate implementation."""

    name: str
    draw: Callable[[np.random.Generator, int, int], Inputs]
    """Maps (rng, m, n) to inputs in the model's isotropic coordinates."""
    measure_error: Callable[[Outputs, np.ndarray, np.ndarray], float]
    """Maps (outputs, matrix, shift) to the error, for the points `z @ matrix + shift`."""


class Corpus(ABC):
    """The test cases of one contract."""

    takes_sample = False
    """Whether the contract's inputs include an (m, n) array of points."""
    models: Sequence[GroundTruthModel] = ()

    variant_count = VARIANT_COUNT
    """The number of variants that random cases use."""

    @abstractmethod
    def list_families(self, precision: Precision, seed: int = 0) -> list[Family]:
        """Return the families, starting with the baseline input's. `seed` draws the random ones."""

    @abstractmethod
    def build(self, spec: CaseSpec) -> tuple[Call, ...]:
        """Generate the calls of a case. Only the last call's output is evaluated."""

    @abstractmethod
    def list_choices(self, precision: Precision) -> list[Choice]:
        """Return the distribution of random cases. A trait's remainder is its baseline."""

    def get_sizes(self, spec: CaseSpec) -> dict[str, int]:
        """Return the value of each trait that is a count, such as `rows` or `k`."""
        return {}

    def estimate_cost(self, spec: CaseSpec) -> int:
        """Return the work to build and solve a case, in array entries."""
        return 8000

    def classify(self, spec: CaseSpec) -> str:
        """Return the name of the family that a random case belongs to."""
        return "pairs"
