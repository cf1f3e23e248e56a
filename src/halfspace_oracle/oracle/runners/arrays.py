"""Convert the inputs to another library's arrays, through the array API."""

import importlib
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...properties.contracts.contract import as_numpy, format_error
from ...utils.errors import InputError


@dataclass(frozen=True)
class ArrayType:
    """The library, device and floating-point type of the arrays that an implementation takes."""

    namespace: str
    device: str | None
    precision: str


class ArrayConverter:
    """Imports the library. Raises `InputError` if it cannot make arrays of `array_type`."""

    def __init__(self, array_type: ArrayType) -> None:
        name, self._precision = array_type.namespace, array_type.precision
        try:
            self._namespace: Any = importlib.import_module(name)
            if not hasattr(self._namespace, "asarray"):
                raise ValueError(f"{name} has no `asarray`, as jax.numpy or torch has")
            self._device = self._find_device(array_type.device)
            with warnings.catch_warnings(action="ignore"):
                dtype = self.convert(np.ones((2, 2))).dtype
            has_precision = dtype == getattr(self._namespace, self._precision)
        except Exception as error:  # each library raises its own types
            device = f" on the device {array_type.device!r}" if array_type.device else ""
            message = f"array_namespace {name!r} cannot make arrays{device}: {format_error(error)}"
            raise InputError(message) from None
        if not has_precision:
            raise InputError(
                f"{name} converts {self._precision} to {dtype}: declare that precision, "
                f"or enable {self._precision} (for JAX, set JAX_ENABLE_X64=1)"
            )

    def _find_device(self, name: str | None) -> Any:
        """Return the library's device object whose name contains `name`, or else `name`."""
        if name is None or not hasattr(self._namespace, "__array_namespace_info__"):
            return name
        devices = [d for d in self._namespace.__array_namespace_info__().devices() if d is not None]
        for device in devices:
            if name.lower() in f"{device} {device!r} {getattr(device, 'platform', '')}".lower():
                return device
        raise ValueError(f"its devices are {', '.join(map(str, devices))}")

    def convert(self, array: np.ndarray) -> Any:
        """Return a copy on the device, once the transfer has finished."""
        dtype = self._precision if array.dtype.kind == "f" else array.dtype
        device_option = {} if self._device is None else {"device": self._device}
        converted = self._namespace.asarray(array.astype(dtype, order="K"), **device_option)
        as_numpy(converted)  # reading an array waits for it
        return converted
