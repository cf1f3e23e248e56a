"""Run an implementation in a long-lived subprocess, and recover from crashes and timeouts."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn, Self

from ...properties.contracts.contract import Contract, ImplementationError
from ...properties.contracts.solution import Outputs
from ...utils.errors import InputError
from .calls import Call, Runner
from .program import IdleTask, Program
from .protocol import (
    GREETING,
    REPLY_OVERHEAD_BYTES,
    ProtocolError,
    compute_reply_limit,
    encode_request,
    format_excerpt,
    read_reply,
)

MAX_TIMEOUTS, MAX_RESTARTS = 3, 10
FIRST_CALL_FACTOR = 4
"""The first call with a shape and a layout may compile, so it gets this many timeouts."""


class CallTimeoutError(ImplementationError):
    """The implementation did not reply within the timeout."""


class ProcessRunner(Runner):
    """A crash or a timeout fails one call, and the next call restarts the program.

    A call may take `timeout` seconds, plus `timeout` seconds per million entries. `read_stack`
    returns the stack trace of the last crash, if there is one.
    """

    def __init__(
        self,
        contract: Contract,
        command: Sequence[str],
        name: str,
        timeout: float,
        read_stack: Callable[[], str] = str,
        while_starting: IdleTask | None = None,
        environment: Mapping[str, str] = frozendict(),
    ) -> None:
        self._environment = environment
        self._read_stack, self._while_starting = read_stack, while_starting
        self._contract, self._command, self._name, self._timeout = contract, command, name, timeout
        self._program: Program | None = None
        self._timeout_count, self.restart_count, self.expected_max_seconds = 0, 0, min(timeout, 1.0)
        self._called_shapes: set[object] = set()

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, exception_type: type | None, *_: object) -> None:
        try:
            if self._program and exception_type is None:
                self._program.finish()
        finally:
            self._stop()

    def __call__(self, call: Call, idle_task: IdleTask | None = None) -> Outputs:
        if self.abort_reason:
            raise ImplementationError(self.abort_reason)
        try:
            program = self._program or self._start()
        except InputError as error:
            self.abort_reason = str(error)
            raise ImplementationError(self.abort_reason) from None
        line = self._send_request(program, call, idle_task)
        stderr = program.take_stderr()
        try:
            outputs, seconds, self.branches = read_reply(line, self._contract, call.inputs)
        except ProtocolError as error:
            self._stop_and_raise(ImplementationError(str(error), stderr))
        except ImplementationError as error:
            error.output = stderr
            raise
        self.seconds = self.seconds if seconds is None else seconds
        return outputs

    def _send_request(self, program: Program, call: Call, idle_task: IdleTask | None) -> bytes:
        size_factor = 1 + math.prod(call.inputs.shape) / 1e6
        timeout_seconds, advice = self._timeout * size_factor, "if it is slow or compiling"
        if self.shortens_timeouts:
            timeout_seconds = self.expected_max_seconds * size_factor
            advice = "an earlier timeout shortened this one. If that call was slow or compiling"
        elif (call.static_shape, call.layout) not in self._called_shapes:
            timeout_seconds += (FIRST_CALL_FACTOR - 1) * self._timeout
        self._called_shapes.add((call.static_shape, call.layout))
        request = encode_request(self._contract, call)
        try:
            line = program.send_request(
                request,
                compute_reply_limit(self._contract, call.inputs),
                timeout_seconds,
                idle_task,
            )
        except TimeoutError:
            self._timeout_count += 1
            self._stop_and_raise(
                CallTimeoutError(
                    f"the implementation timed out after {timeout_seconds:.3g} s; {advice}, "
                    f"raise --timeout (now {self._timeout:g})",
                    program.take_stderr(),
                )
            )
        if not line:
            message = f"the implementation {program.describe_exit()}"
            self._stop_and_raise(
                ImplementationError(message, program.take_stderr() + self._read_stack())
            )
        self.seconds = program.round_trip_seconds
        self.expected_max_seconds = min(
            self._timeout, max(self.expected_max_seconds, 10 * self.seconds / size_factor)
        )
        return line

    def _stop_and_raise(self, error: ImplementationError) -> NoReturn:
        self._stop()
        self.restart_count += 1
        if self._timeout_count >= MAX_TIMEOUTS:
            self.abort_reason = f"the implementation timed out {self._timeout_count} times"
        elif self.restart_count >= MAX_RESTARTS:
            self.abort_reason = f"the implementation had to be restarted {self.restart_count} times"
        raise error from None

    def _start(self) -> Program:
        try:
            self._program = Program(self._command, self._environment)
            error_message = self._check_greeting(self._program)
        except OSError as error:
            error_message = str(error)
        except BaseException:
            self._stop()
            raise
        if error_message or self._program is None:
            self._stop()
            raise InputError(f"cannot start {self._name}: {error_message}")
        return self._program

    def _check_greeting(self, program: Program) -> str:
        """Wait for the protocol's greeting. Return an error message, or "" on success."""
        timeout_seconds = max(2 * self._timeout, 10)  # startup can be slow even if calls are not
        while_starting, self._while_starting = self._while_starting, None
        try:
            line = program.send_request(
                [], REPLY_OVERHEAD_BYTES, timeout_seconds, while_starting
            ).strip()
        except TimeoutError:
            return f"the program did not print `{GREETING.decode()}` in {timeout_seconds:g} s"
        if line == GREETING:
            return ""
        if line.startswith(b"error "):
            return format_excerpt(line.removeprefix(b"error "), 600)
        if line:
            return f"expected the greeting `{GREETING.decode()}`, got `{format_excerpt(line)}`"
        exit_description = program.describe_exit()
        lines = program.take_stderr().strip().splitlines()
        return ": ".join([f"the program {exit_description}", *lines[-1:]])

    def _stop(self) -> None:
        if self._program:
            self._program.stop()
            self._program = None
