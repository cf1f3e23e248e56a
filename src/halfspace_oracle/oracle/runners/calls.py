"""Call a Python implementation in this process, and detect its side effects."""

import inspect
import math
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...properties.contracts.contract import (
    Contract,
    ImplementationError,
    Inputs,
    InterfaceError,
    as_numpy,
    format_error,
)
from ...properties.contracts.solution import Outputs
from .allocator import warm_up_allocator
from .arrays import ArrayConverter
from .coverage import Coverage, Line
from .layouts import LAYOUTS
from .program import IdleTask

MAX_RETAINED_OUTPUTS = 16
WARM_UP_SECONDS, MAX_WARM_UP_CALLS, MAX_WARM_UP_ENTRIES = 0.02, 20, 4_000_000
"""A slower or larger call gets no warm-up."""


@dataclass(frozen=True)
class Call:
    inputs: Inputs
    layout: str = "C"

    @property
    def static_shape(self) -> tuple[int, ...]:
        """The shape and the integer arguments, such as k. A JIT compiler specialises on these."""
        inputs = self.inputs
        integers = [getattr(inputs, field.name) for field in fields(inputs) if field.type is int]
        return (*inputs.shape, *integers)


class Runner:
    """Calls an implementation. A call that fails raises `ImplementationError`."""

    seconds = 0.0
    """The duration of the last call."""
    abort_reason = ""
    """Why the runner accepts no more calls. Empty while it is usable."""
    expected_max_seconds = math.inf
    """An upper estimate of a call's duration, from the calls so far."""
    shortens_timeouts = False
    """Whether calls get only `expected_max_seconds`, since a timeout has failed the check."""
    branches = 0
    """The branches that the last call took, as `Coverage.take_branches` returns them."""
    constants: Sequence[float] = ()
    """The numbers in the implementation's source, if it is traced."""
    unreached: Sequence[Line] | None = None
    """The lines that no call executed. Set when a traced runner is closed."""

    def __call__(self, call: Call, idle_task: IdleTask | None = None) -> Outputs:
        """A runner that waits for another process runs `idle_task` in the meantime."""
        raise NotImplementedError


class FunctionRunner(Runner):
    """Passes writable copies of the inputs, since compiled code often rejects read-only buffers.

    Successive calls with the same shape and layout reuse the same arrays, as a caller's loop might.

    With `warms_up`, each call gets new arrays instead, and directly follows repeats of the previous
    call of its shape. The CPU's caches and the thread pools are then as warm as in a loop.
    """

    def __init__(
        self,
        contract: Contract,
        function: Callable[..., Any],
        converter: ArrayConverter | None = None,
        coverage: Coverage | None = None,
        warms_up: bool = False,
    ) -> None:
        if warms_up:
            warm_up_allocator()
        self._warms_up = warms_up
        self._last_arguments: dict[object, dict[str, Any]] = {}
        self._contract, self._function = contract, function
        self._converter, self._coverage = converter, coverage
        self._input_buffers: dict[object, dict[str, np.ndarray]] = {}
        self._retained_outputs: deque[tuple[Any, bytes]] = deque(maxlen=MAX_RETAINED_OUTPUTS)

    def __call__(self, call: Call, idle_task: IdleTask | None = None) -> Outputs:
        arrays = self._copy_arrays(call)
        arguments = call.inputs.arguments_by_name | arrays
        try:
            start, end = time.perf_counter(), None
            try:
                if self._warms_up:
                    self._warm_up(call, arguments)
                    start = time.perf_counter()
                output = self._invoke(arguments)
                # An asynchronous or lazy output is complete only once it has been converted.
                end = time.perf_counter() if _is_computed(output) else None
                native_parts = self._contract.split_output(output, call.inputs)
                parts = self._contract.convert_parts(native_parts)
            finally:
                self.seconds = (end or time.perf_counter()) - start
                self.branches = self._coverage.take_branches() if self._coverage else 0
            for name, original in call.inputs.arrays.items():
                if not _is_unchanged(arrays[name], original):
                    raise ImplementationError(f"the implementation modified its input `{name}`")
            if any(_read_bytes(array) != content for array, content in self._retained_outputs):
                raise ImplementationError(
                    "the implementation overwrote an array that an earlier call returned"
                )
        except ImplementationError:
            self._input_buffers.clear()
            self._retained_outputs.clear()
            self._last_arguments.clear()
            raise
        # Converting an array on a device copies it, so the original is retained.
        self._retained_outputs += [
            (native_part if self._converter else part, part.tobytes())
            for native_part, part in zip(native_parts, parts, strict=True)
            if isinstance(part, np.ndarray)
        ]
        return self._contract.read_parts(parts, call.inputs)

    def _warm_up(self, call: Call, arguments: dict[str, Any]) -> None:
        last_arguments = self._last_arguments.get(call.static_shape)
        is_small = math.prod(call.inputs.shape) <= MAX_WARM_UP_ENTRIES
        self._last_arguments = {call.static_shape: arguments} if is_small else {}
        if last_arguments:
            for _ in range(min(int(WARM_UP_SECONDS / max(self.seconds, 1e-9)), MAX_WARM_UP_CALLS)):
                output = self._invoke(last_arguments)
                self._contract.convert_parts(self._contract.split_output(output, call.inputs))

    def _copy_arrays(self, call: Call) -> dict[str, Any]:
        arrays, key = call.inputs.arrays, (call.inputs.shape, call.layout)
        if self._warms_up or key not in self._input_buffers:
            self._input_buffers.clear()
            self._input_buffers[key] = {
                name: LAYOUTS[call.layout](*array.shape) if array.ndim == 2 else array.copy()
                for name, array in arrays.items()
            }
        buffers = self._input_buffers[key]
        for name, array in arrays.items():
            buffers[name][...] = array
        if self._converter:
            return {name: self._converter.convert(array) for name, array in buffers.items()}
        return buffers

    def _invoke(self, arguments: dict[str, Any]) -> Any:
        try:
            return self._function(*arguments.values())
        except (Exception, SystemExit) as error:
            frames = error.__traceback__ and error.__traceback__.tb_next
            # `linecache` warns about code that has no module loader, such as that from `runpy`.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                output = "".join(traceback.format_exception(type(error), error, frames))
            _check_signature(self._function, list(arguments))
            raise ImplementationError(
                f"the implementation raised {format_error(error)}", output
            ) from None


def _check_signature(function: Callable[..., Any], expected_names: list[str]) -> None:
    """Raise `InterfaceError` if `function` cannot take these arguments, in this order."""
    try:
        # A decorator may supply arguments of the function that it wraps.
        signature = inspect.signature(function, follow_wrapped=not inspect.isfunction(function))
    except ValueError, TypeError:  # a compiled function may have no signature
        return
    try:
        bound_names = signature.bind(*expected_names).arguments
    except TypeError:
        bound_names = None
    if bound_names is None or any(
        name in expected_names and name != value for name, value in bound_names.items()
    ):
        raise InterfaceError(
            f"expected the signature ({', '.join(expected_names)}), "
            f"got ({', '.join(signature.parameters)})"
        ) from None


def _is_computed(output: Any) -> bool:
    """Return whether `output` consists of built-in types and plain arrays, which cannot be lazy."""
    if type(output) in (tuple, list):
        return all(map(_is_computed, output))
    return type(output) in (float, np.float64, np.float32) or (
        type(output) is np.ndarray and not output.dtype.hasobject
    )


def _is_unchanged(array: Any, original: np.ndarray) -> bool:
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        return False
    try:
        return np.array_equal(as_numpy(array), original)
    except Exception:  # the implementation has freed the array, as JAX's donation does
        return False


def _read_bytes(array: Any) -> bytes | None:
    try:
        return np.asarray(as_numpy(array)).tobytes()
    except Exception:  # the implementation has freed the array
        return None
