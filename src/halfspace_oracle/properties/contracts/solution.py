"""Reference solutions, tolerances and error measurements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...utils.validation import Array

type Outputs = tuple[Array, ...]
"""What an implementation returned, as one float64 array for each output of its contract."""

MAX_TOLERANCES = frozendict(float64=1e-3, float32=3e-2)
"""For each precision, the tolerance at which a case could no longer detect real bugs."""


@dataclass(frozen=True)
class Precision:
    """The floating-point type and stopping tolerance that an implementation declares."""

    name: str = "float64"
    stopping_error: float = 0.0
    """The stopping tolerance of an iterative implementation."""
    tolerance_factor: float = 1.0
    """Multiplies the tolerances that the baseline methods measure."""

    @property
    def eps(self) -> float:
        return float(np.finfo(self.name).eps)

    @property
    def is_widened(self) -> bool:
        """Whether the case is a random one, on which no threshold was calibrated."""
        return self.tolerance_factor > 1

    @property
    def max_tolerance(self) -> float:
        """A case that needs this tolerance or more is not judged."""
        return max(MAX_TOLERANCES[self.name], min(100 * self.stopping_error, 0.2))

    def choose(self, float64_value: Any, float32_value: Any) -> Any:
        """Return the value that corresponds to this precision."""
        return float32_value if self.name == "float32" else float64_value

    def round(self, points: Array) -> Array:
        """Round `points` to this precision, and return them as float64."""
        return points.astype(self.name, copy=False).astype(np.float64, copy=False)


FLOAT64 = Precision()


@dataclass(frozen=True)
class ErrorMeasurement:
    """An error and its tolerance. The measurement fails if their ratio exceeds 1."""

    error: float
    tolerance: float
    judged: bool = True
    """False if the tolerance is too wide for a pass to be meaningful."""

    @property
    def ratio(self) -> float:
        return float(self.error) / float(self.tolerance)

    @property
    def passed(self) -> bool:
        return self.ratio <= 1  # false for NaN

    def __str__(self) -> str:
        return f"error {self.error:.2e} against a tolerance of {self.tolerance:.2e}"


@dataclass(frozen=True)
class KnownBug:
    """What an incorrect output equals."""

    step: str | None
    """The step that a variant with an equal output changes. None if several could be the cause."""
    text: str


class ReferenceSolution(ABC):
    """The expected result and the tolerance for one `Inputs`. Each contract has a subclass."""

    unique = True
    """False if rounding can select between different outputs. Each of them is then correct."""

    TRANSIENT_ATTRIBUTES: tuple[str, ...] = ()
    """Cached properties that are too large to store, and that a correct output does not need."""

    @property
    def output_sensitivity(self) -> float:
        """How much the output magnifies an iterative solver's stopping error."""
        return 1.0

    @property
    @abstractmethod
    def tolerance(self) -> float:
        """The maximum error that any output may have."""

    @abstractmethod
    def measure(self, outputs: Outputs) -> ErrorMeasurement:
        """Measure the error of `outputs`. Degenerate outputs raise `ImplementationError`."""

    @abstractmethod
    def get_vector_fields(self) -> dict[str, Any]:
        """Return the fields that an exported test vector needs, apart from the tolerance."""

    @abstractmethod
    def get_intermediate_values(self) -> dict[str, Any]:
        """Return the intermediate values that all correct implementations have in common."""

    def get_comparable_values(self, outputs: Outputs) -> dict[str, Any]:
        """Return functions of `outputs` to show beside the intermediate values."""
        return {}

    @property
    def unsolvable_reason(self) -> str:
        """Why a correct implementation of this precision may fail on the inputs, or ""."""
        return ""

    def prepare(self) -> None:
        """Compute the cached properties that measuring a correct output needs."""
        str(self)

    def match_known_bug(self, outputs: Outputs) -> KnownBug | None:
        """Return the known bug that produces `outputs`, if there is one."""
        return None

    def is_stable(self, outputs: Outputs) -> bool | None:
        """Return whether the error is of order κ, not κ². None if these inputs cannot tell."""
        return None

    def __str__(self) -> str:
        """Describe the numerical difficulty of the inputs."""
        return ""
