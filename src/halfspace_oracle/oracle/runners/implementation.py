"""The implementation under test: a function, an import target or a command."""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ...properties.contracts.contract import Contract
from ...utils.errors import InputError
from ...utils.validation import as_number
from .arrays import ArrayConverter, ArrayType
from .calls import FunctionRunner, Runner
from .coverage import Coverage
from .process import ProcessRunner
from .source import Source
from .targets import WORKER_MODULE, find_target, split_target
from .worker_files import WorkerFiles

DEFAULT_TIMEOUT_SECONDS = 30.0

type ImplementationSpec = Callable[..., Any] | str | Sequence[str]
"""A function, a `file.py:function` or `module:function` target, or a protocol command."""
type Mode = Literal["plain", "traced", "timed"]
"""A traced runner records coverage and reads constants. A timed one warms up before each call."""


@dataclass(frozen=True)
class Implementation:
    """A function is called in this process. A target or a command runs in a subprocess."""

    contract: Contract
    spec: ImplementationSpec
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    array_type: ArrayType | None = None
    """None passes NumPy arrays of float64."""

    def __post_init__(self) -> None:
        as_number(self.timeout, "timeout", 0, 1e6)
        if isinstance(self.spec, str):
            split_target(self.spec)
        elif not (callable(self.spec) or (isinstance(self.spec, Sequence) and self.spec)):
            expected = "a function, a target or a command"
            raise InputError(f"the candidate must be {expected}, not {self.spec!r}")
        elif self.array_type and not callable(self.spec):
            raise InputError("array_namespace needs a Python function, but a command was given")

    def __str__(self) -> str:
        if callable(self.spec):
            return getattr(self.spec, "__name__", type(self.spec).__name__)
        return self.spec if isinstance(self.spec, str) else " ".join(map(str, self.spec))

    @property
    def in_this_process(self) -> bool:
        return callable(self.spec)

    def to_worker(self) -> Implementation:
        """Return an equivalent that runs in a worker, or `self` if there is no import target."""
        target = find_target(self.spec) if callable(self.spec) else None
        return replace(self, spec=target) if target else self

    def get_command_line(self) -> list[str]:
        """Return the `halfspace-oracle check` arguments that select this implementation."""
        spec = self.to_worker().spec
        if callable(spec):
            spec = "YOUR_FILE.py:YOUR_FUNCTION"
        target_arguments = (
            [spec] if isinstance(spec, str) else ["--exec", shlex.join(map(str, spec))]
        )
        options = {
            "--timeout": self.timeout != DEFAULT_TIMEOUT_SECONDS and f"{self.timeout:g}",
            "--array-namespace": self.array_type and self.array_type.namespace,
            "--device": self.array_type and self.array_type.device,
        }
        option_arguments = [word for item in options.items() if item[1] for word in map(str, item)]
        return [
            "halfspace-oracle",
            "check",
            self.contract.name,
            *target_arguments,
            *option_arguments,
        ]

    @contextmanager
    def open(
        self, mode: Mode = "plain", while_starting: Callable[[], None] = lambda: None
    ) -> Generator[Runner]:
        """Start the implementation, and call `while_starting` in the meantime."""
        if callable(self.spec):
            while_starting()
            yield from self._open_in_process(self.spec, mode)
        elif isinstance(self.spec, str):
            yield from self._open_in_worker(self.spec, mode, while_starting)
        else:
            arguments = self.contract, self.spec, str(self), self.timeout
            with ProcessRunner(*arguments, while_starting=while_starting) as runner:
                yield runner

    def _open_in_process(self, function: Callable[..., Any], mode: Mode) -> Iterator[Runner]:
        converter = ArrayConverter(self.array_type) if self.array_type else None
        if mode != "traced":
            yield FunctionRunner(self.contract, function, converter, warms_up=mode == "timed")
            return
        source = Source(function)
        coverage = Coverage(source)
        runner = FunctionRunner(self.contract, function, converter, coverage)
        runner.constants = source.constants
        with coverage.record():
            yield runner
        runner.unreached = coverage.unreached

    def _open_in_worker(
        self, target: str, mode: Mode, while_starting: Callable[[], None]
    ) -> Iterator[Runner]:
        array_type = astuple(self.array_type) if self.array_type else None
        with tempfile.TemporaryDirectory() as directory:
            files = WorkerFiles(Path(directory))
            serve_arguments = json.dumps([self.contract.name, target, directory, mode, array_type])
            # -P keeps the user's files from shadowing the worker's own imports.
            command = [sys.executable, "-P", "-m", WORKER_MODULE, serve_arguments]
            # A traced worker uses one thread. Any others would busy-wait as soon as they start.
            environment = {"OPENBLAS_NUM_THREADS": "1"} if mode == "traced" else {}
            arguments = self.contract, command, target, self.timeout, files.read_stack
            with ProcessRunner(*arguments, while_starting, environment) as runner:
                runner.constants = files.read_constants() if mode == "traced" else ()
                yield runner
            # A restarted worker has lost the line coverage of its earlier calls.
            runner.unreached = None if runner.restart_count else files.read_unreached()
