"""The exchange of one request and one reply with a child process."""

import sys
import time
from contextlib import contextmanager

import pytest
from polling import wait_until

from halfspace_oracle.oracle import cases
from halfspace_oracle.oracle.cases import CaseQueue, generate_family_cases
from halfspace_oracle.oracle.families import get_corpus
from halfspace_oracle.oracle.runners import program as program_module
from halfspace_oracle.oracle.runners.program import PIPE_BYTES, Program
from halfspace_oracle.properties.contracts import CONTRACTS
from halfspace_oracle.properties.contracts.solution import FLOAT64


@contextmanager
def start_program(code):
    program = Program([sys.executable, "-uSc", f"import os, sys, time\n{code}"], {})
    try:
        yield program
    finally:
        program.stop()


def test_request_and_reply_may_exceed_the_pipe():
    line = b"x" * (3 * PIPE_BYTES) + b"\n"
    with start_program("while True: print(input())") as program:
        assert program.send_request([line[:5], line[5:]], len(line), 60) == line
        assert program.send_request([b"next\n"], 100, 60) == b"next\n"


@pytest.mark.parametrize(
    ("output", "expected_lines"),
    [("a\nb\n", [b"a\n", b"b\n", b""]), ("abcdef\n", [b"abcd", b"ef\n"]), ("ab", [b"ab", b""])],
)
def test_reply_ends_at_a_newline_the_limit_or_the_end_of_the_stream(output, expected_lines):
    with start_program(f"print({output!r}, end='')") as program:
        assert [program.send_request([b"x"], 4, 60) for _ in expected_lines] == expected_lines


@pytest.mark.parametrize("request_size", [1, 3 * PIPE_BYTES])
def test_program_that_neither_reads_nor_replies_times_out(request_size):
    with start_program("time.sleep(60)") as program, pytest.raises(TimeoutError):
        program.send_request([bytes(request_size)], 100, 0.1)


def test_reply_that_arrives_during_a_long_idle_task_is_no_timeout(tmp_path, monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    started_path, done_path = tmp_path / "started", tmp_path / "done"
    waiting_path, wait_until_ready = tmp_path / "waiting", program_module._wait_until_ready

    def signal_and_wait(*arguments):
        waiting_path.touch()
        wait_until_ready(*arguments)

    monkeypatch.setattr(program_module, "_wait_until_ready", signal_and_wait)
    code = f"""
while not os.path.exists({str(started_path)!r}): time.sleep(0.01)
print('o', end='')
open({str(done_path)!r}, 'w')
while not os.path.exists({str(waiting_path)!r}): time.sleep(0.01)
print('k')"""

    def run_idle_task():
        started_path.touch(exist_ok=False)  # raises if the task is repeated after the reply
        wait_until(done_path.exists)
        clock[0] += 100
        return True

    with start_program(code) as program:
        assert program.send_request([], 100, 60, run_idle_task) == b"ok\n"
        assert program.round_trip_seconds == 0


def test_prefetching_keeps_the_order_and_counts_the_running_case(monkeypatch):
    contract = CONTRACTS["whiten"]
    family = get_corpus(contract).list_families(FLOAT64)[0]
    expected_cases = list(generate_family_cases(contract, family, 0, FLOAT64))[:6]
    monkeypatch.setattr(cases, "MAX_PREFETCHED_ENTRIES", 3 * expected_cases[0].entry_count)
    queue = CaseQueue(expected_cases)
    assert queue.pop() is expected_cases[0]
    assert [queue.prefetch() for _ in range(3)] == [True, True, False]
    assert [case.id for case in iter(queue.pop, None)] == [case.id for case in expected_cases[1:]]
