"""The entry point: dispatch to a command, and turn errors into a message and an exit code."""

import argparse
import atexit
import gc
import io
import signal
import sys
from collections.abc import Sequence
from typing import Any
lazy from importlib.metadata import version

from ..utils.errors import InputError
from ..utils.text import escape_control_characters

# The commands import their heavy dependencies lazily, so that --help is fast.
from . import analyze, check, vectors, verify

EXIT_USAGE_ERROR = 2
EXIT_INTERRUPTED = 130
COMMANDS = frozendict(verify=verify, check=check, vectors=vectors, analyze=analyze)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` (default: `sys.argv`), and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="halfspace-oracle",
        description="Verify Spectral-Subspace and Contrastive Moments, or your implementation.",
        epilog="Exit codes: 0 success, 1 a check failed, 2 invalid arguments or input.",
    )
    parser.add_argument(
        "--version", action=_VersionAction, nargs=0, help="show the version and exit"
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run_command=module.run_command)
    args = parser.parse_args(argv)
    _configure_output_streams()
    if argv is None:  # running as a program: SIGTERM and SIGHUP clean up as SIGINT does
        atexit.register(gc.freeze)  # a last collection would delay the exit
        for signal_number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
            if signal.getsignal(signal_number) != signal.SIG_IGN:  # nohup ignores SIGHUP
                signal.signal(signal_number, signal.default_int_handler)
    try:
        return args.run_command(args)
    except (InputError, OSError, MemoryError) as error:
        message = escape_control_characters(" ".join(str(error).splitlines())) or "out of memory"
        print(f"halfspace-oracle: {message}", file=sys.stderr)
        return EXIT_USAGE_ERROR
    except KeyboardInterrupt:
        print("halfspace-oracle: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"halfspace-oracle {version('halfspace-oracle')}")
        parser.exit()


class _BrokenPipeSafeFile(io.FileIO):
    """An output file that discards writes after the pipe's reader, such as `head`, exits."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _configure_output_streams() -> None:
    """Prevent a closed pipe or an unencodable character, such as κ, from aborting the run."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if stream is getattr(sys, f"__{name}__") and not stream.isatty():
                buffer = io.BufferedWriter(_BrokenPipeSafeFile(stream.fileno(), "w", closefd=False))
                safe_stream = io.TextIOWrapper(
                    buffer, stream.encoding, stream.errors, line_buffering=True
                )
                setattr(sys, name, safe_stream)
