"""What a timed run calls and reports. No test here depends on the machine's speed."""

import subprocess
import sys
import time
from collections import Counter
from xml.etree import ElementTree

import numpy as np
from implementations import steps

from halfspace_oracle.oracle import approximate, check, formatting
from halfspace_oracle.oracle.speedup import CallTiming, summarize_timings
from halfspace_oracle.oracle.timing import run_reference as run_timed_reference


def test_summary_has_medians_an_interval_and_the_first_call_apart():
    calls = [CallTiming(9, 2, 1 / speedup, 1, False) for speedup in range(1, 10)]
    (timing,) = summarize_timings([CallTiming(9, 2, 100, 1, True), *calls])
    assert (timing.first_call_seconds, timing.round_count, timing.seconds) == (100, 9, 0.2)
    # The 2nd and 8th of 9 values enclose the median with probability 1 - 20/512.
    assert (timing.speedup_low, timing.speedup, timing.speedup_high) == (2, 5, 8)


def test_result_cache_gains_nothing_within_or_between_runs(monkeypatch):
    clock, results, call_counts = [0.0], {}, Counter()
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def fit(points, labels, k):
        call_counts[k] += 1
        if (key := points.tobytes()) not in results:
            clock[0] += 2**-7
            results[key] = steps.fit_spectral(points, labels, k)
        return results[key]

    for _ in range(2):
        report = check("spectral", fit, only=["timed"], sizes=[(300, 6)], time=True, max_shapes=2)
        assert (report.timings[0].round_count, report.timings[0].seconds) == (9, 2**-7)
    # Each of the 63 timed calls of a run follows two warm-up calls. Three calls are not timed.
    assert call_counts == {3: 2 * (1 + 63 * 3 + 3)}


def test_lazy_output_is_timed_until_it_is_converted(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    class LazyArray:
        def __init__(self, array):
            self.array = array

        def __array__(self, dtype=None, copy=None):
            clock[0] += 1
            return self.array

    def fit(points):
        mean, transform = steps.whiten(points)
        return mean, LazyArray(transform)

    assert check("whiten", fit, only=["timed"], sizes=[(50, 2)], time=True).timings[0].seconds == 1


def test_approximate_check_times_the_reference_warm(monkeypatch):
    last_inputs = [None]

    def run_reference(contract, inputs):
        seconds, last_inputs[0] = 0.001 if inputs is last_inputs[0] else 0.01, inputs
        return run_timed_reference(contract, inputs)[0], seconds

    monkeypatch.setattr(approximate, "run_reference", run_reference)
    report = check("whiten", steps.whiten, approximate=2, sizes=[(2000, 3)], time=True)
    assert report.timings[0].reference_seconds == 0.001


def test_result_cached_by_shape_fails_on_timed_user_data():
    results = {}
    data = [np.random.default_rng(0).standard_normal((123, 3))]

    def fit(points):
        return results.setdefault(points.shape, steps.whiten(points))

    report = check("whiten", fit, only=["your-data"], data=data)
    assert report.objections == ["failed in your-data"]
    assert report.timings == ()


def test_slowest_case_is_named(monkeypatch):
    clock, real_clock = [0], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: real_clock() + clock[0])

    def fit(points):
        clock[0] += 100 * (points.shape[1] == 9)
        return steps.whiten(points)

    lines = formatting.format_summary(check("whiten", fit, only=["basic"]))
    assert "Slow case: 100.0 s in basic/500-rows_9-columns" in lines[-1]


def test_timings_reach_the_junit_file_of_pytest(tmp_path):
    (tmp_path / "test_speed.py").write_text(
        "from halfspace_oracle.oracle import parametrize_with_checks\n"
        "from halfspace_oracle.properties.contracts import CONTRACTS\n"
        "@parametrize_with_checks(\n"
        "    'whiten', CONTRACTS['whiten'].reference, only=['timed'], sizes=[(50, 2)], time=True\n"
        ")\n"
        "def test_fit(check):\n"
        "    check()\n"
    )
    command = [sys.executable, "-m", "pytest", "-W", "error", "--junitxml", "r.xml"]
    subprocess.run(command, cwd=tmp_path, check=True)
    properties = ElementTree.parse(tmp_path / "r.xml").iter("property")
    assert {"50x2.speedup", "50x2.speedup_low"} <= {element.get("name") for element in properties}
