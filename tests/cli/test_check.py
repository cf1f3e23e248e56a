"""`halfspace-oracle check`, with implementations that fail in a worker process."""

import errno
import json
import os
import shlex
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from polling import wait_until

from halfspace_oracle.cli.main import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "fast_spectral.py"
requires_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fast.py").write_text(EXAMPLE.read_text(encoding="utf-8"), encoding="utf-8")


def write_target(body, file="mine.py"):
    """Write a module whose `fit` runs `body` and then the fast example. Return its target."""
    header = "import os, sys, time, fast\ncalls = []\ndef fit(points, labels, k):\n"
    body = f"calls.append(1)\n{textwrap.dedent(body)}\nreturn fast.fit(points, labels, k)"
    Path(file).write_text(header + textwrap.indent(body, "    "), encoding="utf-8")
    return f"{file}:fit"


def run_check(*arguments, only="basic"):
    return main(["check", "spectral", *arguments, "--only", only])


def read_report():
    return json.loads(Path("r.json").read_text(encoding="utf-8"))


def read_failures():
    (group,) = read_report()["groups"]
    return [case for case in group["cases"] if case["status"] == "failed"], group


def test_stdout_and_stdin_use_does_not_break_protocol(capfd):
    assert (
        run_check(write_target("print('ok 1 2'); os.write(1, b'x' * 100_000); sys.stdin.read()"))
        == 0
    )
    assert "ok 1 2" not in capfd.readouterr().out
    assert not Path("halfspace-failures").exists()


def test_target_in_package_loads_as_module_and_file():
    Path("pack").mkdir()
    Path("pack/__init__.py").touch()
    Path("pack/inner.py").write_text("from fast import fit")
    Path("pack/outer.py").write_text("from .inner import fit")
    assert run_check("pack.outer:fit") == run_check("pack/outer.py:fit") == 0


@requires_posix
def test_target_accepts_uppercase_extension():
    assert run_check(write_target("pass", file="MINE.PY")) == 0


def test_crash_exit_and_timeout_each_fail_one_case():
    target = write_target("""
        if len(points) == 40 and not os.path.exists('crashed'):
            open('crashed', 'w'); print('final message'); os.kill(os.getpid(), 11)
        if len(points) == 90 and not os.path.exists('exited'):
            open('exited', 'w'); sys.exit(0)
        if len(points) == 500 and not os.path.exists('hung'):
            open('hung', 'w'); time.sleep(1000)
    """)
    assert run_check(target, "--timeout", "0.5", "--json", "r.json") == 1
    (crash, exit, timeout), group = read_failures()
    assert "crashed (Segmentation fault" in crash["message"]
    assert "final message" in crash["output"]
    assert "SystemExit" in exit["message"]
    assert "timed out after 2 s" in timeout["message"]  # four times, for a new shape
    assert "raise --timeout" in timeout["message"]
    assert sum(case["status"] == "passed" for case in group["cases"]) == 27
    assert group["replay"]["reproduced"] is False


def test_known_timeout_does_not_shorten_the_others():
    target = write_target("time.sleep({129: 1000, 257: 0.6}.get(len(points), 0))")
    known_failure = "--known-failure", "rows/129-rows_4=hangs"
    assert run_check(target, "--timeout", "0.5", *known_failure, only="rows") == 0


@requires_posix
def test_crash_shows_the_output_and_a_deep_python_stack():
    target = write_target("""
        def recurse(depth):
            return recurse(depth - 1) if depth else os.kill(os.getpid(), 11)
        if not os.path.exists('crashed'):
            open('crashed', 'w'); print('final message'); recurse(90)
    """)
    assert run_check(target, "--json", "r.json") == 1
    output = read_failures()[0][0]["output"]
    assert "final message" in output
    assert 'mine.py", line 7 in recurse' in output
    assert "Extension modules" not in output


@pytest.mark.parametrize("file", ["pooled.v2.py", "signal.py", "POOLED.PY"])
def test_process_pool_imports_a_target_whose_file_name_is_no_module_name(file):
    Path("code").mkdir()
    Path("code", file).write_text(
        textwrap.dedent("""
        import functools, concurrent.futures, pathlib, fast
        assert pathlib.Path(__file__).parent.name == "code"
        get_pool = functools.cache(lambda: concurrent.futures.ProcessPoolExecutor(1))
        def solve(*arguments):
            return fast.fit(*arguments)
        def fit(*arguments):
            return get_pool().submit(solve, *arguments).result()
    """)
    )
    assert run_check(f"code/{file}:fit") == 0


def test_junit_has_the_verdict_as_text_and_the_target_as_class_name():
    assert (
        run_check("fast.py:fit", "--min-speedup", "1e9", "--sizes", "50x2", "--junit", "r.xml") == 1
    )
    suite = ElementTree.parse("r.xml")
    assert "reference's speed" in suite.find("testcase[@name='verdict']/failure").text
    assert {case.get("classname") for case in suite.iter("testcase")} == {"spectral fast.py:fit"}


def test_injected_bug_is_identified_and_replayed(capsys):
    correct_source = Path("fast.py").read_text(encoding="utf-8")
    incorrect_source = correct_source.replace("[1][:, :k]", "[1][:, -k:]")
    Path("my fast.py").write_text(incorrect_source, encoding="utf-8")
    assert run_check("my fast.py:fit") == 1
    stdout = capsys.readouterr().out
    assert "selects the k largest variances" in stdout
    replay = shlex.split(stdout.split("replay:")[1].splitlines()[0])[1:]
    assert main(replay) == 1
    Path("my fast.py").write_text(correct_source, encoding="utf-8")
    assert main(replay) == 0


def test_saved_failure_keeps_layout_and_earlier_calls():
    target = write_target("""
        if points.flags.f_contiguous:
            points = globals().setdefault('kept', points.copy())[: len(points)]
    """)
    assert run_check(target, "--json", "r.json", only="layout") == 1
    replay = read_failures()[1]["replay"]
    assert replay["calls"] == 2
    assert read_report()["diagnosis"][0]["needs"] == ["layout", "earlier-calls"]
    assert main(shlex.split(replay["command"])[1:]) == 1


def test_failure_that_needs_a_much_earlier_call_is_saved_with_it():
    target = write_target("""
        calls.append(points.shape[1])
        if points.shape[1] == 9 and 2 in calls:
            labels = -labels
    """)
    assert run_check(target, "--json", "r.json") == 1
    replay = read_failures()[1]["replay"]
    assert replay["calls"] == 2
    assert main(shlex.split(replay["command"])[1:]) == 1


def test_saved_failure_is_not_overwritten_by_another_seed():
    target = write_target("points = points[1:]; labels = labels[1:]")
    assert run_check(target) == run_check(target, "--seed", "1") == 1
    assert len(list(Path("halfspace-failures").iterdir())) == 2


def test_output_conversion_error_fails_case():
    target = write_target("return type('Tensor', (), {'__array__': lambda *_, **__: 1 / 0})()")
    assert run_check(target, "--json", "r.json") == 1
    assert read_report()["objections"] == ["failed in basic"]
    assert "cannot be read: ZeroDivisionError" in read_failures()[0][0]["message"]


def test_data_option_evaluates_table_and_writes_timing_to_junit(gaussian):
    rows = [";".join([*map(str, row), "yes" if row[0] < 0.3 else "no"]) for row in gaussian[:500]]
    Path("t.csv").write_text("\n".join(["a;b;c;d;e;ill", *rows]))
    table = ["--data", "t.csv", "--label", "ill", "--junit", "r.xml"]
    assert run_check("fast.py:fit", *table) == 0
    assert ElementTree.parse("r.xml").find("*/property[@name='500x5.speedup']") is not None
    assert run_check(write_target("k = k * (points.shape != (500, 5))"), *table) == 1


@requires_posix
def test_closed_stdout_preserves_reports_and_exit_code():
    command = [sys.executable, "-m", "halfspace_oracle.cli", "check", "spectral", "fast.py:fit"]
    command += ["--only", "basic", "--json", "r.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0
    assert read_report()["passed"]


@pytest.mark.parametrize(
    "function", ["engine.Evaluator", "cases.CaseCache.get_or_build", "evaluator.evaluate_outputs"]
)
def test_internal_value_error_is_not_reported_as_bad_input(function, monkeypatch):
    monkeypatch.setattr(f"halfspace_oracle.oracle.{function}", lambda *_: int("internal"))
    with pytest.raises(ValueError, match="internal"):
        run_check("fast.py:fit")


def test_version_option_prints_package_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out.split() == ["halfspace-oracle", version("halfspace-oracle")]


def test_implementation_output_is_escaped(capsys):
    markup = "<script>x</script>]]>\x1b[2J\x00\u202e"
    target = write_target(f"print({markup!r}); raise ValueError({markup!r})", "a&b.py")
    assert run_check(target, "--json", "r.json", "--junit", "r.xml", "--html", "r.html") == 1
    page, junit = (Path(name).read_text(encoding="utf-8") for name in ("r.html", "r.xml"))
    for text in (capsys.readouterr().out, page, junit):
        assert not set(text) & set("\x1b\x00\u202e")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "a&amp;b.py" in page
    suite = ElementTree.parse("r.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert suite.get("errors") == "0"
    assert all(float(case.get("time")) >= 0 for case in suite.iter("testcase"))
    assert "<script>x</script>" in suite.find("testcase/failure").text


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["broken.py:fit"], "No module named 'nowhere'"),
        (["absent.py:fit"], "there is no file"),
        (["fast.py:fti"], "no attribute 'fti'"),
        (["fast.py"], "file.py:function"),
        ([], "either a target"),
        (["--exec", "./absent"], "cannot start"),
        (["--exec", ""], "candidate must be"),
        (["--exec", "'open"], "No closing quotation"),
        (["--exec", shlex.join([sys.executable, "-c", "print('hi')"])], "got `hi`"),
        (["fast.py:fit", "--timeout", "nan"], "timeout must be"),
        (["fast.py:fit", "--replay", "fast.py"], "not a saved case"),
        (["fast.py:fit", "--json", "r", "--junit", "r"], "the same file"),
        (["fast.py:fit", "--data", "fast.py"], "--label"),
        (["fast.py:fit", "--json", "fast.py/r.json"], "fast.py"),
    ],
)
def test_invalid_arguments_exit_2_with_one_line(arguments, expected_message, capsys):
    Path("broken.py").write_text("import nowhere")
    assert run_check(*arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert expected_message in line


@pytest.mark.parametrize(
    ("reply", "expected_message"),
    [("'ok' + ' 1' * 10**6", "complete reply line"), ("'debug'", "`ok` or `error`")],
)
def test_repeated_protocol_errors_abort_check(reply, expected_message):
    code = f"print('halfspace-oracle 1'); print({reply}, flush=True)"
    assert (
        run_check("--exec", shlex.join([sys.executable, "-S", "-c", code]), "--json", "r.json") == 1
    )
    failed, group = read_failures()
    assert expected_message in failed[0]["message"]
    assert group["cases"][-1]["status"] == "not run"


def test_full_disk_preserves_exit_code_and_previous_report(monkeypatch, capsys):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    target = write_target("return None")
    Path("r.json").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", raise_disk_full)
    assert run_check(target) == 1
    assert "cannot save the failures" in capsys.readouterr().err
    assert run_check("fast.py:fit", "--json", "r.json") == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert Path("r.json").read_text() == "earlier"


@requires_posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal_prints_one_line_and_stops_worker(name):
    target = write_target(
        "open('p', 'w').write(str(os.getpid())); os.rename('p', 'pid'); time.sleep(99)"
    )
    # A test runner in the background may have been started with SIGINT ignored.
    script = "import signal; signal.signal(2, signal.default_int_handler); "
    script += "signal.signal(1, signal.SIG_DFL); "
    script += "from halfspace_oracle.cli.main import main; raise SystemExit(main())"
    command = [sys.executable, "-c", script, "check", "spectral", target]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        wait_until(Path("pid").exists)
        process.send_signal(getattr(signal, name))
        assert process.communicate(timeout=30)[1] == b"halfspace-oracle: interrupted\n"
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@requires_posix
def test_sigkill_leaves_no_child_process():
    """The regular expression hangs with the GIL held, so no thread in the worker can run."""
    target = write_target("""
        import re, subprocess
        subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])
        open('started', 'w'); re.match('(a+)+b', 'a' * 99)
    """)
    command = [sys.executable, "-m", "halfspace_oracle.cli", "check", "spectral", target]
    environment = os.environ | {"TMPDIR": os.getcwd()}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        wait_until(Path("started").exists)
        descendants = process.children(recursive=True)
        process.kill()

    def is_alive(descendant):
        with suppress(psutil.NoSuchProcess):
            return descendant.status() != psutil.STATUS_ZOMBIE

    try:
        assert len(descendants) >= 2
        wait_until(lambda: not any(map(is_alive, descendants)), timeout_seconds=20)
    finally:
        for descendant in filter(is_alive, descendants):
            descendant.kill()
