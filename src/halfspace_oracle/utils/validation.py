"""Validate arguments, and convert them to arrays and numbers."""

import math
import numbers
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

type Array = NDArray[np.floating[Any]]
type Mask = NDArray[np.bool_]
type ColumnNames = tuple[Hashable, ...] | None
Real = numbers.Real | Decimal


def as_real(values: ArrayLike, name: str) -> Array:
    """Return finite real numbers of any shape.

    Float arrays are not copied. float32 and float16 keep their dtype, because the rank test needs
    the storage precision. All arithmetic on them is done in float64.
    """
    if np.ma.is_masked(values):
        location = _format_location(np.ma.getmaskarray(np.ma.asarray(values)))
        raise InputError(f"{name} has a masked value{location}")
    try:
        array = np.asarray(values)
    except ValueError as error:
        actual = (
            f", but is a tuple of {len(values)} unequal items" if isinstance(values, tuple) else ""
        )
        raise InputError(f"{name} must have rows of equal length{actual}") from error
    if array.dtype.kind == "c":
        raise InputError(
            f"{name} must be real, but is complex{_format_location(np.iscomplex(array))}"
        )
    if array.dtype.kind not in "biuf":
        is_number = np.vectorize(lambda v: isinstance(v, Real | np.bool_), otypes=[bool])
        invalid_mask = ~is_number(array)
        if invalid_mask.any():
            first_invalid = repr(array[invalid_mask].tolist()[0])[:60]
            location = _format_location(invalid_mask)
            raise InputError(f"{name} must hold real numbers, but has {first_invalid}{location}")
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype not in (np.float64, np.float32, np.float16):
        array = array.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        has_nonfinite_sum = not np.isfinite(
            array.sum(dtype=np.float64)
        )  # one pass, with no temporary
    if has_nonfinite_sum and (invalid_mask := ~np.isfinite(array)).any():
        location = _format_location(invalid_mask)
        raise InputError(f"{name} must be finite, but has {array[invalid_mask][0]}{location}")
    return array


def as_points(
    points: ArrayLike,
    name: str = "points",
    column_count: int | None = None,
    names: ColumnNames = None,
) -> Array:
    """Return a finite real matrix with one point in each row, its columns in the order `names`."""
    order = find_column_order(get_column_names(points), names, name)
    array = as_real(points, name)
    if array.ndim != 2:
        raise InputError(f"{name} must be 2-D, one point per row, but has shape {array.shape}")
    if column_count is not None and array.shape[1] != column_count:
        raise InputError(f"{name} must have {column_count} columns, but has {array.shape[1]}")
    return array if order is None else array[:, order]


def get_column_names(points: object) -> ColumnNames:
    """Return the column labels of a data frame, or None for an array."""
    labels = getattr(points, "column_names", None)  # an Arrow table's `columns` are its data
    labels = labels if isinstance(labels, list) else getattr(points, "columns", None)
    return None if labels is None else tuple(labels)


def get_storage_epsilons(A: Array, source: Any = None) -> Array:
    """Return the machine epsilon of the type in which each column is stored.

    Parameters
    ----------
    A : ndarray of shape (m, n)
        The result of `as_points(source)`.
    source : array-like, optional
        A data frame may have float32 columns although `A` is float64.

    Returns
    -------
    ndarray of shape (n,)
    """
    names, dtypes = get_column_names(source) or (), [A.dtype] * A.shape[1]
    if len(set(names)) == len(dtypes):
        dtypes = [np.asarray(source[name]).dtype for name in names]
    return np.array([np.finfo(d if d.kind == "f" else A.dtype).eps for d in dtypes], np.float64)


def find_column_order(actual: ColumnNames, expected: ColumnNames, name: str) -> list[int] | None:
    """Return the index in `actual` of each `expected` column, or None to keep the order."""
    if actual is None or expected is None or actual == expected:
        return None
    if set(actual) == set(expected) and len(set(actual)) == len(actual) == len(expected):
        return [actual.index(label) for label in expected]
    if tuple(range(len(expected))) in (actual, expected):  # a frame with default column names
        return None
    raise InputError(f"{name} must have the columns {list(expected)}, but has {list(actual)}")


def as_vector(values: ArrayLike, name: str, length: int | None = None) -> Array:
    """Return a finite float64 vector, whose size must be `length` unless that is None."""
    array = np.atleast_1d(as_real(values, name)).astype(np.float64)
    if array.ndim != 1 or length not in (None, len(array)):
        expected = "a vector" if length is None else f"{length} numbers"
        raise InputError(f"{name} must be {expected}, but has shape {array.shape}")
    return array


def as_positive_mask(labels: ArrayLike, n_samples: int) -> Mask:
    """Return the mask of the positive rows, for labels that are ±1, 0/1 or False/True."""
    array = as_real(labels, "labels")
    if array.shape not in ((n_samples,), (n_samples, 1)):
        raise InputError(
            f"labels must have one entry for each of the {n_samples} points, "
            f"but has shape {array.shape}"
        )
    array = array.ravel()
    positive_mask = array == 1
    negative_labels = array[~positive_mask]
    if not (
        positive_mask.any()
        and negative_labels.size
        and ((negative_labels == 0).all() or (negative_labels == -1).all())
    ):
        distinct_values = np.unique(array)
        formatted_values = ", ".join(f"{v:.17g}" for v in distinct_values[:6]) + (
            ", ..." if len(distinct_values) > 6 else ""
        )
        raise InputError(
            f"labels must hold two classes, as -1/+1, 0/1 or False/True, "
            f"but found: {formatted_values}"
        )
    return positive_mask


def as_integer(value: object, name: str, low: int = 1, high: float = math.inf) -> int:
    """Return an integer between `low` and `high`, inclusive."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        if low <= int(value) <= high:
            return int(value)
        value = int(value)
    expected = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    raise InputError(f"{name} must be an integer {expected}, but is {value!r}")


def as_number(
    value: object, name: str, low: float = -math.inf, high: float = math.inf, closed: bool = False
) -> float:
    """Return a float between `low` and `high`: exclusive, or inclusive if `closed`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        value = float(value)
        if low < value < high or (closed and value in (low, high)):
            return value
    expected = f"[{low:g}, {high:g}]" if closed else f"({low:g}, {high:g})"
    raise InputError(f"{name} must be a number in {expected}, but is {value!r}")


def as_choice(value: object, name: str, choices: Iterable[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} must be one of {', '.join(choices)}, but is {value!r}")


def _format_location(invalid_mask: Mask) -> str:
    """Return the row and column of the first true entry of `invalid_mask`, for a message."""
    if np.ndim(invalid_mask) == 0 or not invalid_mask.any():
        return ""
    first_index = np.unravel_index(np.argmax(invalid_mask), invalid_mask.shape)
    return " in " + ", ".join(
        f"{axis_name} {i}" for axis_name, i in zip(("row", "column"), first_index, strict=False)
    )
