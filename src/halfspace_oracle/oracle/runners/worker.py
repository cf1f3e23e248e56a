"""Serve a Python function over the protocol.

Usage: `python -m ...worker ARGUMENTS`, which are those of `serve` as a JSON list. Its
`directory` receives the `WorkerFiles`.
"""

import faulthandler
import gc
import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from threadpoolctl import threadpool_limits

from ...properties.contracts import CONTRACTS
from ...properties.contracts.contract import ImplementationError, format_error
from ...utils.errors import InputError
from .arrays import ArrayConverter, ArrayType
from .calls import FunctionRunner
from .coverage import Coverage
from .protocol import GREETING, encode_error, encode_outputs, read_request
from .source import Source
from .targets import load_target
from .worker_files import WorkerFiles


def serve(
    contract: str, target: str, directory: str, mode: str, array_type: list[str] | None
) -> None:
    requests, replies = _open_protocol_streams()
    files = WorkerFiles(Path(directory))
    faulthandler.enable(files.stack_path.open("w"), c_stack=False)

    def send_reply(message: bytes) -> None:
        replies.write(message)
        replies.flush()

    try:
        function = load_target(target, files.directory)
    except (Exception, SystemExit) as error:
        send_reply(encode_error(format_error(error)))
        return
    try:  # after the import, which may configure the array library
        converter = ArrayConverter(ArrayType(*array_type)) if array_type else None
    except InputError as error:
        send_reply(encode_error(str(error)))
        return
    coverage = None
    if mode == "traced":
        source = Source(function)
        files.write_constants(source.constants)
        coverage = Coverage(source)
        threadpool_limits(1, "blas")  # this run is not timed, and the oracle needs the other cores
    runner = FunctionRunner(CONTRACTS[contract], function, converter, coverage, mode == "timed")
    with coverage.record() if coverage else nullcontext():
        send_reply(GREETING + b"\n")
        while call := read_request(requests):
            try:
                send_reply(encode_outputs(runner(call), runner.seconds, runner.branches))
            except ImplementationError as error:
                os.write(2, error.output.encode(errors="backslashreplace"))
                send_reply(encode_error(str(error)))
    if coverage and coverage.unreached is not None:
        files.write_unreached(coverage.unreached)


def _open_protocol_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Reserve stdin and stdout for the protocol, and redirect the function's prints to stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


if __name__ == "__main__":
    serve(*json.loads(sys.argv[1]))
    gc.freeze()  # a last collection would delay the exit
