"""A child process that replies to each request with one line, within a timeout."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any
lazy import fcntl

from .watchdog import start_process_group

type IdleTask = Callable[[], object]
"""One step of work to do while a reply is pending. It is repeated while it returns a true value."""

MAX_OUTPUT_BYTES = 2000
"""The number of trailing stderr bytes that are shown with a failure."""
PIPE_BYTES, READ_BYTES = 2**20, 2**16


class Program:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        with contextlib.ExitStack() as cleanup:
            # A file cannot fill up and block the program, as a pipe would.
            self._stderr = cleanup.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._stderr}
            process = cleanup.enter_context(
                start_process_group(
                    command, bufsize=0, env={**os.environ, **environment}, **streams
                )
            )
            assert process.stdin is not None
            assert process.stdout is not None
            self._stdin = cleanup.enter_context(process.stdin)
            self._stdout = cleanup.enter_context(process.stdout)
            for pipe in self._stdin, self._stdout:
                os.set_blocking(pipe.fileno(), False)
                if sys.platform == "linux":
                    with contextlib.suppress(OSError):  # a larger pipe needs fewer context switches
                        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            self._process, self._cleanup = process, cleanup.pop_all()
        self._unread = bytearray()
        self.round_trip_seconds = 0.0
        """For the last request, without an idle task during which the reply arrived."""

    def send_request(
        self,
        request: Sequence[Any],
        max_bytes: int,
        timeout_seconds: float,
        idle_task: IdleTask | None = None,
    ) -> bytes:
        """Write the request, and read one line or else b"". May raise `TimeoutError`."""
        start, uncounted_seconds = time.perf_counter(), 0.0
        deadline = start + timeout_seconds
        for part in request:
            self._write(memoryview(part).cast("B"), deadline)
        while idle_task and not (self._unread or self._read_available()):
            task_start = time.perf_counter()
            idle_task = idle_task if idle_task() else None
            if self._read_available():
                uncounted_seconds = time.perf_counter() - task_start
                break
        line = self._read_line(max_bytes, deadline + uncounted_seconds)
        self.round_trip_seconds = time.perf_counter() - start - uncounted_seconds
        return line

    def _write(self, data: memoryview, deadline: float) -> None:
        while data:
            try:
                data = data[self._stdin.write(data) or 0 :]
            except OSError:  # the program has exited, but may have written a reply
                return
            if data:
                _wait_until_ready(self._stdin, deadline)

    def _read_available(self) -> bool:
        """Buffer what the program has written. Return False if that needs waiting."""
        chunk = self._stdout.read(READ_BYTES)
        self._unread += chunk or b""
        return chunk is not None

    def _read_line(self, max_bytes: int, deadline: float) -> bytes:
        searched_length = 0
        while (index := self._unread.find(b"\n", searched_length)) < 0:
            searched_length = len(self._unread)
            while searched_length < max_bytes and not self._read_available():
                _wait_until_ready(self._stdout, deadline)
            if len(self._unread) == searched_length:  # the end of the stream, or of the limit
                index = searched_length
                break
        line = bytes(self._unread[: min(index + 1, max_bytes)])
        del self._unread[: len(line)]
        return line

    def take_stderr(self) -> str:
        """Return and clear the end of stderr."""
        if not (size := self._stderr.seek(0, os.SEEK_END)):
            return ""
        self._stderr.seek(max(0, size - MAX_OUTPUT_BYTES))
        text = self._stderr.read(MAX_OUTPUT_BYTES).decode(errors="replace")
        self._stderr.truncate(0)
        return text

    def describe_exit(self) -> str:
        """Describe the exit status, after the program has closed stdout."""
        try:
            code = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with code {code}" if code >= 0 else f"crashed ({signal.strsignal(-code)})"

    def finish(self) -> None:
        """Close stdin, and wait up to 2 seconds for the program to exit."""
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self._stdin.close()
            self._process.wait(2)

    def stop(self) -> None:
        self._cleanup.close()


def _wait_until_ready(pipe: IO[bytes], deadline: float) -> None:
    """Wait until `pipe` may accept or hold more data. Raise `TimeoutError` after `deadline`."""
    if (remaining_seconds := deadline - time.perf_counter()) <= 0:
        raise TimeoutError
    if sys.platform == "win32":  # which cannot poll a pipe
        time.sleep(0.001)
    else:
        poll = select.poll()
        poll.register(pipe, select.POLLOUT if pipe.writable() else select.POLLIN)
        poll.poll(1000 * min(remaining_seconds, 60))
