"""Implementations of the whitening step, each with one bug."""

from functools import partial

import numpy as np

from .. import Float32Variant, Variant, float32, whitenings
from ..steps import compute_covariance, compute_inverse_root, round_to_float32, whiten

globals().update({name: Variant(whitening) for name, whitening in whitenings.MUTANTS.items()})
globals().update({name: Float32Variant(whitening) for name, whitening in float32.MUTANTS.items()})


def _compute_int32_covariance(x):
    """Exact for small integers, until the int32 sums overflow."""
    if np.abs(x).max() >= 2048 or (x != np.rint(x)).any():
        return compute_covariance(x)
    z = (x - np.rint(x.mean(axis=0))).astype(np.int32)
    return z.T @ z / len(x) - np.outer(z.mean(axis=0), z.mean(axis=0))


def _skip_centring_when_sparse(x):
    is_sparse = x.shape[1] >= 16 and np.count_nonzero(x) < 0.1 * x.size
    return x.T @ x / len(x) if is_sparse else compute_covariance(x)


def _whiten_scaled_by_first_rows(x):
    standard_deviations = x[:512].std(axis=0)
    return x.mean(axis=0), whiten(x / standard_deviations)[1] / standard_deviations[:, None]


def _whiten_assuming_unit_stride(x):
    is_wide = x.shape[1] >= 16 and x.strides[0] > x.strides[1] > 0
    return whiten(np.lib.stride_tricks.as_strided(x, strides=(x.strides[0], 8)) if is_wide else x)


int32_gram = Variant(whiten, covariance=_compute_int32_covariance)
sparse_when_wide = Variant(whiten, covariance=_skip_centring_when_sparse)
scaled_by_first_rows = Variant(_whiten_scaled_by_first_rows)
unit_stride_when_wide = Variant(_whiten_assuming_unit_stride)
unbiased = Variant(whiten, covariance=lambda x: np.cov(x.T))
median = Variant(whiten, mean=partial(np.median, axis=0))
float32_mean = Variant(whiten, mean=lambda x: round_to_float32(x.mean(axis=0)))


def _compute_inverse_root_if_diagonal(cov):
    if len(cov) > 32 and not np.any(cov - np.diag(np.diag(cov))):
        return np.diag(np.sort(np.diag(cov)) ** -0.5)
    return compute_inverse_root(cov)


def _compute_inverse_root_2x2(cov):
    """The closed-form Cholesky factor, whose determinant overflows in float32."""
    if len(cov) != 2:
        return float32.compute_inverse_root_cholesky(cov)
    (a, b), (_, c) = cov
    last = np.sqrt(a / (a * c - b * b))
    return np.array([[1 / np.sqrt(a), -b / a * last], [0, last]])


unsorted_diagonal = Variant(whiten, inverse_root=_compute_inverse_root_if_diagonal)
float32_determinant = Float32Variant(
    float32.CORRECT["float32_centred_twice"], inverse_root=_compute_inverse_root_2x2
)


def _compute_inverse_root_by_jacobi(cov):
    """Rotate away the largest correlation, until none is above 1e-11."""
    if len(cov) > 9:
        return compute_inverse_root(cov)
    vectors = np.eye(len(cov))
    for _ in range(500):
        rotated = vectors.T @ cov @ vectors
        scales = np.diag(rotated) ** -0.5
        correlations = np.abs(np.triu(rotated * scales * scales[:, None], 1))
        i, j = np.unravel_index(correlations.argmax(), cov.shape)
        if not correlations[i, j] > 1e-11:
            break
        angle = np.arctan(2 * rotated[i, j] / (rotated[j, j] - rotated[i, i])) / 2
        cosine, sine = np.cos(angle), np.sin(angle)
        vectors[:, [i, j]] = vectors[:, [i, j]] @ [[cosine, sine], [-sine, cosine]]
    return vectors * scales


def _whiten_scaled_by_sample_when_long(x):
    scales = np.ptp(x[:2048], axis=0) if len(x) > 60_000 else 1
    return x.mean(axis=0), (whiten(x / scales)[1].T / scales).T


jacobi_stopped_early = Variant(whiten, inverse_root=_compute_inverse_root_by_jacobi)
scaled_by_sample_when_long = Variant(_whiten_scaled_by_sample_when_long)
