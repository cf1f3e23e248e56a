"""A contract defines an implementation's inputs, its outputs and the reference solution."""

from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...utils.errors import InputError
from ...utils.validation import Array, as_choice, as_real
from .solution import Outputs, ReferenceSolution

# The argument types, with int and float. The protocol compares field types with these.
Points = Array
Labels = NDArray[np.int64]
Triple = tuple[float, float, float]


class ImplementationError(AssertionError):
    """The implementation failed, or returned no valid output."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """The implementation's traceback, or the end of its stderr."""


class InterfaceError(ImplementationError):
    """The implementation's signature, or the form of its output, is not the contract's."""

    PREFIX = "wrong interface: "

    def __str__(self) -> str:
        return self.PREFIX + super().__str__()


@dataclass(frozen=True)
class Inputs:
    """The inputs of one call. Each contract's subclass has one field per argument, in order."""

    @classmethod
    def from_arguments(cls, *arguments: Any, **keyword_arguments: Any) -> Self:
        """Validate and convert user-supplied arguments. Invalid ones raise `ValueError`."""
        raise NotImplementedError

    @property
    def arguments_by_name(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def arguments(self) -> tuple[Any, ...]:
        return tuple(vars(self).values())

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """The arguments that have one entry for each row of the sample."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def settings(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if not isinstance(value, np.ndarray)
        }

    @property
    def shape(self) -> tuple[int, ...]:
        """(m, n), or () if the contract takes no sample."""
        return getattr(vars(self).get("points"), "shape", ())

    def take(self, row_indices: np.ndarray) -> Self:
        selected_arrays = {
            name: array.take(row_indices, axis=0) for name, array in self.arrays.items()
        }
        return replace(self, **selected_arrays)

    def __str__(self) -> str:
        values = {**dict(zip("mn", self.shape, strict=False)), **self.settings}
        return ", ".join(f"{name}={_format_argument(value)}" for name, value in values.items())


@dataclass(frozen=True)
class Contract:
    name: str
    inputs_type: type[Inputs]
    get_output_shapes: Callable[[Any], Mapping[str, tuple[int, ...]]]
    """Maps inputs to the name and shape of each output."""
    reference: Callable[..., Any]
    """This package's own implementation."""
    solve: Callable[..., ReferenceSolution]
    """Maps inputs and a `Precision` to the reference solution."""
    precisions: tuple[str, ...] = ("float64", "float32")

    def validate_precision(self, name: str) -> None:
        as_choice(name, f"the precision of {self.name}", self.precisions)

    def read_outputs(self, output: Any, inputs: Inputs) -> Outputs:
        """Validate an implementation's return value, and copy it to float64 arrays."""
        return self.read_parts(self.convert_parts(self.split_output(output, inputs)), inputs)

    def read_parts(self, parts: list[Any], inputs: Inputs) -> Outputs:
        outputs = []
        for (name, shape), part in zip(self.get_output_shapes(inputs).items(), parts, strict=True):
            try:
                np.shape(part)
            except ValueError:  # a ragged sequence, such as a tuple of several outputs
                actual = _describe_value(part)
                raise InterfaceError(
                    f"{name}: expected an array of shape {shape}, got {actual}"
                ) from None
            try:
                array = np.array(as_real(part, f"the {name}"), dtype=np.float64)
            except InputError as error:
                if np.asarray(part).dtype.kind in "OSU":
                    actual = _describe_value(part)
                    message = f"{name}: expected real numbers of shape {shape}, got {actual}"
                    raise InterfaceError(message) from None
                raise ImplementationError(str(error)) from None
            # Accept a vector as a row or a column, and a scalar as an array of size 1.
            if shape not in (array.shape, array.squeeze().shape):
                raise InterfaceError(
                    f"{name}: expected an array of shape {shape}, got shape {array.shape}"
                )
            outputs.append(array.reshape(shape))
        return tuple(outputs)

    def split_output(self, output: Any, inputs: Inputs) -> list[Any]:
        """Return one value per output."""
        names = list(self.get_output_shapes(inputs))
        with _translate_read_errors():
            if all(hasattr(output, name) for name in names):  # such as the reference's results
                parts = [getattr(output, name) for name in names]
            elif len(names) == 1:
                parts = [output]
            else:
                parts = list(output) if hasattr(output, "__iter__") else []
        if len(parts) != len(names):
            expected = f"a tuple ({', '.join(names)})"
            raise InterfaceError(f"expected {expected}, got {_describe_value(output)}")
        return parts

    def convert_parts(self, parts: list[Any]) -> list[Any]:
        """Convert other libraries' arrays to NumPy, as views if possible."""
        with _translate_read_errors():
            return [as_numpy(part) for part in parts]

    def wrap_function(self, function: Callable[..., Any]) -> Callable[[Any], Outputs]:
        """Adapt an implementation to a function from `Inputs` to validated `Outputs`."""
        return lambda inputs: self.read_outputs(function(*inputs.arguments), inputs)


@contextmanager
def _translate_read_errors() -> Generator[None]:
    try:
        yield
    except Exception as error:  # reading an output runs the implementation's code
        message = f"the implementation's output cannot be read: {format_error(error)}"
        raise ImplementationError(message) from None


def format_error(error: BaseException) -> str:
    """Format an exception as one line of at most 500 characters."""
    return " ".join(f"{type(error).__name__}: {error}".split())[:500].removesuffix(":")


def as_numpy(value: Any) -> Any:
    """Convert any library's array, blocking until it is computed. Numbers are unchanged."""
    if isinstance(value, list | tuple):
        items = [as_numpy(item) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    if isinstance(value, np.ndarray):
        is_custom_float = value.dtype.kind == "V" and np.can_cast(value.dtype, np.float64)
        return value.astype(np.float64) if is_custom_float else value  # such as bfloat16
    errors = []
    for method, convert in _CONVERTERS.items():
        if hasattr(value, method):
            try:
                return as_numpy(convert(value))
            except Exception as error:  # each library raises its own type
                errors.append(error)
    if errors:
        raise errors[0]
    return value


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "__array__": np.asarray,
    "tolist": lambda value: value.tolist(),  # on a GPU, with a gradient, or of a type NumPy lacks
    "__dlpack__": lambda value: np.from_dlpack(value, device="cpu"),
}
"""In order of preference. The first shares memory if it can, which exposes a reused buffer."""


def _describe_value(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of length {len(value)}"
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _format_argument(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(f'{entry:.3g}' for entry in value)})"
    return "None" if value is None else f"{value:.12g}"
