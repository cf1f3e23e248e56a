"""The messages between the oracle and a program under test. docs/protocol.md describes them."""

import math
import re
from contextlib import suppress
from dataclasses import fields
from itertools import accumulate
from typing import IO, Any

import numpy as np

from ...properties.contracts import CONTRACTS
from ...properties.contracts.contract import (
    Contract,
    ImplementationError,
    Inputs,
    InterfaceError,
    Labels,
    Points,
    Triple,
)
from ...properties.contracts.solution import Outputs
from .calls import Call

GREETING = b"halfspace-oracle 1"
REPLY_OVERHEAD_BYTES, BYTES_PER_NUMBER = 65_536, 64


class ProtocolError(ImplementationError):
    """The program's reply is malformed, so later replies cannot be parsed reliably either."""


def encode_request(contract: Contract, call: Call) -> list[Any]:
    """Return a header line, followed by each array as row-major little-endian float64."""
    inputs = call.inputs
    settings = [token for value in inputs.settings.values() for token in np.ravel(value).tolist()]
    tokens = [contract.name, *inputs.shape, *settings, *([call.layout] if inputs.shape else [])]
    arrays = (np.ascontiguousarray(array, "<f8").data for array in inputs.arrays.values())
    return [" ".join(map(str, tokens)).encode() + b"\n", *arrays]


def read_request(stream: IO[bytes]) -> Call | None:
    """Read the next request, or return None at the end of the stream."""
    if not (header := stream.readline().decode().split()):
        return None
    inputs_type, tokens, arguments, m = CONTRACTS[header[0]].inputs_type, iter(header[1:]), [], 0
    for field_type in (field.type for field in fields(inputs_type)):
        if field_type == Points:
            m, n = int(next(tokens)), int(next(tokens))
            arguments.append(np.frombuffer(stream.read(8 * m * n), "<f8").reshape(m, n))
        elif field_type == Labels:
            arguments.append(np.frombuffer(stream.read(8 * m), "<f8").astype(np.int64))
        elif field_type == Triple:
            arguments.append(tuple(float(next(tokens)) for _ in range(3)))
        else:
            arguments.append(int(next(tokens)) if field_type is int else float(next(tokens)))
    return Call(inputs_type(*arguments), *tokens)


def encode_outputs(outputs: Outputs, seconds: float, branches: int) -> bytes:
    """Encode a worker's reply. Only a worker reports `branches`, and packs its numbers."""
    packed_numbers = b"".join(part.astype("<f8").tobytes() for part in outputs).hex()
    return f"ok packed={packed_numbers} branches={branches:x} seconds={seconds!r}\n".encode()


def encode_error(message: str) -> bytes:
    return b"error " + " ".join(message.split()).encode(errors="backslashreplace") + b"\n"


def compute_reply_limit(contract: Contract, inputs: Inputs) -> int:
    """Return the maximum length of a reply, in bytes."""
    return REPLY_OVERHEAD_BYTES + BYTES_PER_NUMBER * sum(
        map(math.prod, contract.get_output_shapes(inputs).values())
    )


def read_reply(
    line: bytes, contract: Contract, inputs: Inputs
) -> tuple[Outputs, float | None, int]:
    """Parse a reply into the outputs, the duration in seconds if it has one, and the branches."""
    if not line.endswith(b"\n"):
        limit = compute_reply_limit(contract, inputs)
        raise ProtocolError(f"expected a complete reply line of at most {limit} bytes")
    token, *values = line.split() or [b""]
    if token == b"error":
        message = format_excerpt(b" ".join(values), 600) or "the implementation reported an error"
        if message.startswith(InterfaceError.PREFIX):
            raise InterfaceError(message.removeprefix(InterfaceError.PREFIX))
        raise ImplementationError(message)
    if token != b"ok":
        raise ProtocolError(
            f"expected a reply that starts with `ok` or `error`, got: {format_excerpt(line)}"
        )
    seconds = None
    if values and values[-1].startswith(b"seconds="):
        seconds = _parse_number(values.pop().removeprefix(b"seconds="))
        if not 0 <= seconds < math.inf:
            raise ImplementationError(f"expected a finite duration >= 0, got seconds={seconds}")
    branches = 0
    if values and re.fullmatch(rb"branches=[0-9a-f]+", values[-1]):
        branches = int(values.pop().removeprefix(b"branches="), 16)
    shapes, numbers = contract.get_output_shapes(inputs).values(), _parse_numbers(values)
    ends = list(accumulate(map(math.prod, shapes)))
    if len(numbers) != ends[-1]:
        raise InterfaceError(f"expected {ends[-1]} numbers in the reply, got {len(numbers)}")
    parts = [
        numbers[end - math.prod(shape) : end].reshape(shape)
        for shape, end in zip(shapes, ends, strict=True)
    ]
    return contract.read_parts(parts, inputs), seconds, branches


def format_excerpt(text: bytes, length: int = 80) -> str:
    return text.strip()[:length].decode(errors="backslashreplace")


def _parse_numbers(tokens: list[bytes]) -> np.ndarray:
    if len(tokens) == 1 and tokens[0].startswith(b"packed="):
        with suppress(ValueError):
            return np.frombuffer(bytes.fromhex(tokens[0].removeprefix(b"packed=").decode()), "<f8")
    return np.fromiter(map(_parse_number, tokens), float)


def _parse_number(token: bytes) -> float:
    try:
        return float(token)
    except ValueError:
        raise ImplementationError(
            f"expected a number in the reply, got `{format_excerpt(token)}`"
        ) from None
