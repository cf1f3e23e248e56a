"""The options for compiled code: `max_shapes`, `array_namespace` and `device`."""

import subprocess
import sys

import array_api_strict
import numpy as np
import pytest
from implementations import steps

from halfspace_oracle.oracle import check


@pytest.mark.parametrize(("max_shapes", "sizes"), [(1, []), (4, [(777, 5)])])
def test_max_shapes_bounds_the_search_and_the_diagnosis(max_shapes, sizes):
    shapes = set()

    def fit(points, labels, k):
        shapes.add((*points.shape, k))
        return steps.fit_spectral(points, labels, k) + 1e-3 * points.flags.f_contiguous

    only = ["layout", "k", "few-rows", "repeated-calls"] if sizes else ["search"]
    report = check("spectral", fit, max_shapes=max_shapes, sizes=sizes, only=only)
    assert report.diagnosis[0].needs == ("layout",)
    assert len(shapes) <= max_shapes
    assert shapes >= {(*size, 3) for size in sizes}
    assert f"Shapes allowed: {max_shapes}." in report.notes[0]


def test_max_shapes_bounds_the_attempts_to_reproduce_a_failure():
    shapes = []

    def fit(points):
        shapes.append(points.shape)
        return steps.whiten(points[int(len(shapes) == 3) :])

    assert not check("whiten", fit, max_shapes=1, only=["basic"])
    assert set(shapes) == {(320, 4)}


def test_advice_names_max_shapes_if_it_prevents_a_diagnosis():
    report = check("whiten", lambda x: steps.whiten(x[:4096]), max_shapes=2, only=["rows"])
    assert "--max-shapes" in report.leads[0].minimized_failure.advice


def whiten_strict(points):
    xp = points.__array_namespace__()
    mean = xp.mean(points, axis=0)
    values, vectors = xp.linalg.eigh((points - mean).T @ (points - mean) / points.shape[0])
    return mean, vectors / xp.sqrt(values)


@pytest.mark.parametrize(("precision", "device"), [("float64", "device1"), ("float32", None)])
def test_arrays_have_the_declared_library_precision_and_device(precision, device):
    def fit(points):
        assert points.dtype == getattr(array_api_strict, precision)
        assert (device or "CPU") in repr(points.device)
        return whiten_strict(points)

    options = {"precision": precision, "device": device, "only": ["basic", "layout"]}
    assert check("whiten", fit, array_namespace=array_api_strict, **options).objections == []


def whiten_in_place(points):
    outputs = whiten_strict(points)
    points -= outputs[0] + 1
    return outputs


def whiten_into_buffer(points, buffers={}):  # noqa: B006
    mean, transform = whiten_strict(points)
    buffers.setdefault(mean.shape, mean)[...] = mean
    return buffers[mean.shape], transform


@pytest.mark.parametrize(
    ("function", "expected_text"),
    [(whiten_in_place, "modified its input"), (whiten_into_buffer, "overwrote")],
)
def test_side_effects_on_native_arrays_are_detected(function, expected_text):
    options = {"array_namespace": "array_api_strict", "device": "device1", "only": ["basic"]}
    report = check("whiten", lambda x: function(x), **options)
    assert expected_text in report.groups[0].failures[0].message


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"array_namespace": "absent"}, "No module named 'absent'"),
        ({"array_namespace": "math"}, "math has no `asarray`.*jax.numpy"),
        ({"array_namespace": np, "device": "cuda"}, "its devices are cpu"),
        ({"device": "cpu"}, "needs array_namespace"),
        ({"max_shapes": 0}, "max_shapes"),
        ({"max_shapes": 1, "sizes": [(500, 4)]}, "must be at least 2"),
    ],
)
def test_invalid_options_are_rejected(options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        check("whiten", steps.whiten, **options)


def test_jitted_function_gets_jax_arrays(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_ENABLE_X64", raising=False)
    (tmp_path / "jitted.py").write_text(
        "import jax, jax.numpy as jnp\n"
        "@jax.jit\n"
        "def whiten(x):\n"
        "    return x.mean(0), jnp.linalg.inv(jnp.linalg.cholesky(jnp.cov(x.T, bias=True))).T\n"
        "def fit(x):\n"
        "    assert isinstance(x, jax.Array)\n"
        "    return whiten(x)\n"
    )
    command = [sys.executable, "-m", "halfspace_oracle.cli", "check", "whiten", "jitted.py:fit"]
    command += ["--array-namespace", "jax.numpy", "--device", "cpu"]
    command += ["--max-shapes", "1", "--only", "basic"]
    refusal = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (refusal.returncode, "JAX_ENABLE_X64" in refusal.stderr) == (2, True)
    subprocess.run([*command, "--precision", "float32"], cwd=tmp_path, check=True)
