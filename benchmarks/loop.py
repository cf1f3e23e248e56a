"""Time the edit-and-check loop.

python benchmarks/loop.py checks BASELINE   # first and repeated checks, beside another release
python benchmarks/loop.py exitfirst         # -x after an edit
python benchmarks/loop.py jax BASELINE      # the CPU time of a jax.jit implementation's check
python benchmarks/loop.py speedup NAME...   # --time against a separate loop: numpy, numba or jax

BASELINE is the `halfspace-oracle` command of the other release's environment.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import numpy as np
import timed_implementations
from timing import HEADER, Call, format_seconds, measure_median_times, print_comparison, print_row

from halfspace_oracle.oracle.cases import generate_case
from halfspace_oracle.oracle.families.requested import make_sized_spec
from halfspace_oracle.oracle.runners.allocator import warm_up_allocator
from halfspace_oracle.oracle.storage.cache import DIRECTORY_VARIABLE
from halfspace_oracle.properties.contracts import CONTRACTS

COMMAND = [sys.executable, "-m", "halfspace_oracle.cli"]
EXAMPLES_DIRECTORY = timed_implementations.EXAMPLES_DIRECTORY
SPEEDUP_SIZES = (2000, 5), (50_000, 10), (300_000, 20)
SPEEDUP_RUN_COUNT = 3


def run_check(
    *arguments: str, command: Sequence[str] = COMMAND, is_first: bool = False, exit_code: int = 0
) -> None:
    """Run a check in the current directory, with an empty cache if `is_first`."""
    cache_directory = tempfile.mkdtemp(dir=".") if is_first else "cache"
    environment = os.environ | {DIRECTORY_VARIABLE: cache_directory}
    process = subprocess.run(
        [*command, "check", *arguments], env=environment, capture_output=True, text=True
    )
    if process.returncode != exit_code:
        sys.exit(
            f"expected exit code {exit_code} from {arguments}:\n{process.stdout}{process.stderr}"
        )


def time_checks(baseline: str) -> None:
    print("| Example | Baseline | First check | Ratio | Repeated check | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|")
    for contract in ("spectral", "contrastive", "truncated"):
        arguments = contract, f"{EXAMPLES_DIRECTORY}/fast_{contract}.py:fit"
        reports = []
        for options in [], [], ["--no-cache"]:
            run_check(*arguments, *options, "--json", "report.json")
            groups = json.loads(Path("report.json").read_bytes())["groups"]
            reports.append([(c["id"], c["status"]) for group in groups for c in group["cases"]])
        if not reports[0] == reports[1] == reports[2]:
            sys.exit(f"the cache changes the verdicts of {contract}")
        old, first, repeated = measure_median_times(
            lambda arguments=arguments: run_check(*arguments, command=[baseline]),
            lambda arguments=arguments: run_check(*arguments, is_first=True),
            lambda arguments=arguments: run_check(*arguments),
        )
        cells = format_seconds(first), f"{first / old:.2f}", format_seconds(repeated)
        print_row(f"`{contract}`", format_seconds(old), *cells, f"{old / repeated:.2f}×")


def time_exitfirst() -> None:
    print(HEADER)
    source = (EXAMPLES_DIRECTORY / "fast_spectral.py").read_text(encoding="utf-8")
    for name, old, new in [
        ("a saved failure", "points[:: max(1, len(points) // 64)].mean(axis=0)", "0 * points[0]"),
        ("a wrong signature", "labels: NDArray, k: int", "labels: NDArray"),
    ]:
        directory = Path(tempfile.mkdtemp(dir="."))
        (directory / "mine.py").write_text(source.replace(old, new), encoding="utf-8")
        arguments = "spectral", f"{directory}/mine.py:fit", "-x", "--failures", str(directory)
        run_check(*arguments, exit_code=1)
        print_comparison(f"`-x`, {name}", lambda a=arguments: run_check(*a, exit_code=1))


def measure_jax_cpu_time(baseline: str) -> None:
    """One run each. The worker's time counts, since each process waits for its children."""
    target = f"{timed_implementations.__file__}:fit_jax"
    for name, command, options in [
        ("The baseline", [baseline], []),
        ("`--max-shapes 16`, first check", COMMAND, ["--max-shapes", "16"]),
        ("`--max-shapes 16`, repeated", COMMAND, ["--max-shapes", "16"]),
    ]:
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run_check("spectral", target, *options, command=command)
        print_row(
            name, format_seconds(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)
        )


def compare_speedups(*names: str) -> None:
    """Print the median and the range of each measurement, over runs that take turns."""
    print("| Code | Size | Reported speedup | Separate loop | Ratio |\n|---|---|--:|--:|--:|")
    for name in names:
        os.environ["JAX_ENABLE_X64"] = "1"
        options = ["--array-namespace", "jax.numpy"] if name == "jax" else []
        options += ["--time", "--only", "timed", "--json", "report.json"]
        target = f"{timed_implementations.__file__}:fit_{name}"
        for m, n in SPEEDUP_SIZES:
            pairs = []
            for _ in range(SPEEDUP_RUN_COUNT):
                run_check("spectral", target, *options, "--sizes", f"{m}x{n}")
                (timing,) = json.loads(Path("report.json").read_bytes())["timings"]
                pairs.append((timing["speedup"], measure_speedup(name, m, n)))
            reported, expected = np.median(pairs, axis=0)
            ranges = (f"{min(values):.2f} to {max(values):.2f}" for values in np.transpose(pairs))
            cells = map("{:.2f} ({})".format, (reported, expected), ranges, strict=True)
            print_row(name, f"{m:,} × {n}", *cells, f"{reported / expected:.2f}")


def measure_speedup(name: str, m: int, n: int) -> float:
    """Alternate warm loops of the two functions in this process, and return the median ratio."""
    contract, fit = CONTRACTS["spectral"], getattr(timed_implementations, f"fit_{name}")
    arguments = generate_case(contract, "", make_sized_spec(m, n)).calls[-1].inputs.arguments
    warm_up_allocator()
    native_arguments = arguments
    if name == "jax":
        import jax

        native_arguments = *map(jax.device_put, arguments[:2]), arguments[2]

    def measure_median(call: Call) -> float:
        durations, deadline = [], time.perf_counter() + 0.3
        while len(durations) < 4 or time.perf_counter() < deadline:
            start = time.perf_counter()
            np.asarray(call())
            durations.append(time.perf_counter() - start)
        return statistics.median(durations[1:])

    return statistics.median(
        measure_median(lambda: contract.reference(*arguments))
        / measure_median(lambda: fit(*native_arguments))
        for _ in range(5)
    )


SECTIONS = frozendict(
    checks=time_checks, exitfirst=time_exitfirst, jax=measure_jax_cpu_time, speedup=compare_speedups
)

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in SECTIONS:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        SECTIONS[sys.argv[1]](*sys.argv[2:])
