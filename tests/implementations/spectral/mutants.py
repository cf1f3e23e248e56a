"""Implementations of Spectral-Subspace, each with one bug that optimization could introduce."""

from functools import partial

import numpy as np
import scipy.linalg

from .. import Float32Variant, Variant, float32, whitenings
from ..steps import (
    compute_covariance,
    compute_inverse_root,
    compute_lowest_eigenvectors,
    fit_spectral,
    round_to_float32,
    split_blocks,
    whiten,
)

globals().update(
    {
        name: Variant(fit_spectral, whiten=whitening)
        for name, whitening in whitenings.MUTANTS.items()
    }
)


def _make_sort_key_variant(key):
    def solve(cov, k):
        values, vectors = np.linalg.eigh(cov)
        return vectors[:, np.argsort(key(values), kind="stable")[:k]]

    return Variant(fit_spectral, solve=solve)


def _iterate_subspace(cov, k, iteration_count=100):
    shifted_matrix = np.linalg.norm(cov, 2) * np.eye(len(cov)) - cov
    basis = np.random.default_rng(0).standard_normal((len(cov), k))
    for _ in range(iteration_count):
        basis = np.linalg.qr(shifted_matrix @ basis).Q
    return basis


def _solve_randomized(cov, k):
    if len(cov) <= 50:
        return compute_lowest_eigenvectors(cov, k)
    basis = _iterate_subspace(cov, min(k + 10, len(cov)), iteration_count=7)
    return basis @ compute_lowest_eigenvectors(basis.T @ cov @ basis, k)


def _solve_by_economy_svd(rows, k):
    return np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False).Vh[-k:].T


def _transform_into_shared_buffer(transform, axes, buffers={}):  # noqa: B006
    return np.matmul(transform, axes, out=buffers.setdefault(axes.shape, np.empty(axes.shape)))


def _select_mutating_labels(x, labels):
    labels[labels < 0] = 0
    return x[labels == 1]


def _select_cached_positives(x, labels, cache={}):  # noqa: B006
    return cache.setdefault(hash(x.tobytes()), x[labels > 0])


def _compute_mean_block_covariance(y):
    return np.mean([compute_covariance(block) for block in split_blocks(y, 32768)], axis=0)


uncentred = Variant(fit_spectral, compute_scatter=lambda y: y.T @ y)
mixed_denominators = Variant(
    fit_spectral,
    compute_scatter=lambda y: y.T @ y / (len(y) - 1) - np.outer(y.mean(axis=0), y.mean(axis=0)),
)
float32_positives = Variant(
    fit_spectral, compute_scatter=lambda y: compute_covariance(round_to_float32(y))
)
block_covariances = Variant(fit_spectral, compute_scatter=_compute_mean_block_covariance)
negatives = Variant(fit_spectral, select_positives=lambda x, labels: x[labels < 0])
minority = Variant(
    fit_spectral, select_positives=lambda x, labels: x[labels == (1 if labels.mean() < 0.9 else -1)]
)
first_label = Variant(fit_spectral, select_positives=lambda x, labels: x[labels == labels[0]])
positives_capped = Variant(fit_spectral, select_positives=lambda x, labels: x[labels > 0][:100_000])
last_row_lost = Variant(fit_spectral, select_positives=lambda x, labels: x[:-1][labels[:-1] > 0])
labels_changed = Variant(fit_spectral, select_positives=_select_mutating_labels)
positives_cached = Variant(fit_spectral, select_positives=_select_cached_positives)
largest = _make_sort_key_variant(lambda values: -values)
furthest_from_one = _make_sort_key_variant(lambda values: -np.abs(values - 1))
skips_null_space = _make_sort_key_variant(lambda values: np.where(values > 1e-12, values, np.inf))
unsorted_eig = Variant(fit_spectral, solve=lambda cov, k: np.linalg.eig(cov)[1][:, :k].real)
fixed_iterations = Variant(fit_spectral, solve=_iterate_subspace)
randomised = Variant(fit_spectral, solve=_solve_randomized)
economy_svd = Variant(fit_spectral, compute_scatter=lambda rows: rows, solve=_solve_by_economy_svd)
not_mapped_back = Variant(fit_spectral, back_transform=lambda transform, axes: axes)
mapped_as_points = Variant(
    fit_spectral, back_transform=lambda transform, axes: np.linalg.solve(transform.T, axes)
)
float32_output = Variant(
    fit_spectral, back_transform=lambda transform, axes: (transform @ axes).astype(np.float32)
)
squeezed = Variant(
    fit_spectral, back_transform=lambda transform, axes: np.squeeze(transform @ axes)
)
rounded_output = Variant(
    fit_spectral, back_transform=lambda transform, axes: np.round(transform @ axes, 14)
)
reused_output = Variant(fit_spectral, back_transform=_transform_into_shared_buffer)


def _make_conditional_variant(condition, **steps):
    """Return a variant that replaces `steps` only on inputs that satisfy `condition`."""

    def fit(points, labels, k):
        return fit_spectral(points, labels, k, **(steps if condition(points, labels, k) else {}))

    return Variant(fit)


def _is_tall(points, *_):
    return len(points) > 200_000


def _is_wide(points, *_):
    return points.shape[1] > 32


def _fit_by_complement(points, labels, k):
    centre, transform = whiten(points)
    y = (points - centre) @ transform
    negatives, positive_count = y[labels < 0], np.sum(labels > 0)
    positive_mean = -negatives.sum(axis=0) / positive_count
    second_moment = (len(y) * np.eye(len(transform)) - negatives.T @ negatives) / positive_count
    return transform @ compute_lowest_eigenvectors(
        second_moment - np.outer(positive_mean, positive_mean), k
    )


def _fit_by_block_means(points, labels, k):
    """A block without positives has a NaN mean."""
    positive_blocks = [
        block[block_labels > 0]
        for block, block_labels in zip(
            split_blocks(points, 131072), split_blocks(labels, 131072), strict=True
        )
    ]
    centre = sum(len(block) * block.mean(axis=0) for block in positive_blocks) / np.sum(labels > 0)
    centred = np.vstack(positive_blocks) - centre
    return scipy.linalg.eigh(centred.T @ centred, compute_covariance(points))[1][:, :k]


def _solve_with_warm_start(cov, k, previous_bases={}):  # noqa: B006
    """Reuse the previous basis if its residual is at most 1e-8."""
    basis = previous_bases.get((len(cov), k))
    if basis is None or np.linalg.norm(cov @ basis - basis @ (basis.T @ cov @ basis)) > 1e-8:
        basis = previous_bases[len(cov), k] = compute_lowest_eigenvectors(cov, k)
    return basis


def _compute_scatter_in_stale_workspace(y, workspaces={}):  # noqa: B006
    """The workspace is sized by the largest call, and never cleared."""
    n = y.shape[1]
    if len(workspaces.get(n, ())) < len(y):
        workspaces[n] = np.zeros_like(y)
    workspaces[n][: len(y)] = y - y.mean(axis=0)
    return workspaces[n].T @ workspaces[n]


def _solve_by_pseudo_inverse(cov, k):
    return np.linalg.eigh(np.linalg.pinv(cov, hermitian=True))[1][:, -k:]


def _solve_zeroing_large_variances(cov, k):
    values, vectors = np.linalg.eigh(cov)
    return vectors[:, :k] * np.where(values[:k] < 1.5, 1, 0)


def _solve_by_rounded_eigenvalues(cov, k):
    values, vectors = np.linalg.eigh(cov)
    return vectors[:, np.argsort(-values.round(6), kind="stable")[-k:]]


def _solve_sliced_average_variance(cov, k):
    return np.linalg.eigh((np.eye(len(cov)) - cov) @ (np.eye(len(cov)) - cov))[1][:, -k:]


def _compute_ridge_inverse_root(cov):
    return compute_inverse_root(cov + 1e-20 * np.eye(len(cov)))


def _compute_floored_inverse_root(cov):
    values, vectors = np.linalg.eigh(cov)
    return vectors / np.sqrt(np.maximum(values, 1e-7 * values[-1]))


def _add_jitter_if_ill_conditioned(cov):
    jitter = 1e-9 * np.trace(cov) * (np.linalg.cond(cov) > 1e8)
    return compute_inverse_root(cov + jitter * np.eye(len(cov)))


def _compute_scatter_with_uint16_count(y):
    centred = y - y.sum(axis=0) / np.array(len(y)).astype(np.uint16)
    return centred.T @ centred


def _transform_zeroing_small_entries(transform, axes):
    return transform @ np.where(np.abs(axes) < 1e-8, 0, axes)


by_complement = Variant(_fit_by_complement)
empty_blocks = Variant(_fit_by_block_means)
warm_start = Variant(fit_spectral, solve=_solve_with_warm_start)
stale_workspace = Variant(fit_spectral, compute_scatter=_compute_scatter_in_stale_workspace)
pseudo_inverse_of_positives = Variant(fit_spectral, solve=_solve_by_pseudo_inverse)
large_variances_zeroed = Variant(fit_spectral, solve=_solve_zeroing_large_variances)
rounded_order = Variant(fit_spectral, solve=_solve_by_rounded_eigenvalues)
sliced_average_variance = Variant(fit_spectral, solve=_solve_sliced_average_variance)
squared_again = Variant(
    fit_spectral, solve=lambda cov, k: compute_lowest_eigenvectors(cov @ cov, k)
)
short_counter = Variant(fit_spectral, compute_scatter=_compute_scatter_with_uint16_count)
tiny_entries_zeroed = Variant(fit_spectral, back_transform=_transform_zeroing_small_entries)
median_centre = Variant(
    fit_spectral, compute_scatter=lambda y: (centred := y - np.median(y, axis=0)).T @ centred
)
jitter_if_ill = Variant(
    fit_spectral, whiten=partial(whiten, inverse_root=_add_jitter_if_ill_conditioned)
)
ridge_when_tall = _make_conditional_variant(
    _is_tall, whiten=partial(whiten, inverse_root=_compute_ridge_inverse_root)
)
floor_when_tall = _make_conditional_variant(
    _is_tall, whiten=partial(whiten, inverse_root=_compute_floored_inverse_root)
)
ridge_when_wide = _make_conditional_variant(
    _is_wide, whiten=partial(whiten, inverse_root=_compute_ridge_inverse_root)
)
c_order_when_tall = _make_conditional_variant(
    _is_tall, whiten=lambda x: whiten(x.ravel(order="K").reshape(x.shape))
)
economy_when_wide = _make_conditional_variant(
    _is_wide,
    compute_scatter=lambda y: y - y.mean(axis=0),
    solve=lambda rows, k: np.linalg.svd(rows, full_matrices=False).Vh[-k:].T,
)
float32_for_large_k = _make_conditional_variant(
    lambda x, labels, k: k > 16, compute_scatter=lambda y: round_to_float32(compute_covariance(y))
)
unsorted_for_tall_and_large_k = _make_conditional_variant(
    lambda x, labels, k: len(x) > 100_000 and k > 2,
    solve=lambda cov, k: compute_lowest_eigenvectors(cov, k + 1)[:, 1:],
)
uncentred_when_balanced = _make_conditional_variant(
    lambda x, labels, k: labels.sum() == 0, compute_scatter=lambda y: y.T @ y
)


def _fit_by_downdating(points, labels, k):
    """Subtract the negatives' scatter from the total: cancellation if there are few positives."""
    centred = points - points.mean(axis=0)
    negatives, total_scatter = centred[labels < 0], centred.T @ centred
    negative_sum = negatives.sum(axis=0)
    positive_scatter = (
        total_scatter
        - negatives.T @ negatives
        - np.outer(negative_sum, negative_sum) / np.sum(labels > 0)
    )
    return scipy.linalg.eigh(positive_scatter, total_scatter)[1][:, :k]


downdated = Variant(_fit_by_downdating)

globals().update(
    {
        name: Float32Variant(
            fit_spectral, whiten=whitening, solve=float32.compute_lowest_eigenvectors
        )
        for name, whitening in float32.MUTANTS.items()
    }
)
float32_drifting_gram = Float32Variant(
    fit_spectral, whiten=float32.whiten_sequentially, solve=float32.compute_lowest_eigenvectors
)


def _solve_3x3_by_first_column(cov, k):
    """Column 0 of (A - λ₂I)(A - λ₃I) is zero if the eigenvector's first entry is."""
    if (len(cov), k) != (3, 1):
        return compute_lowest_eigenvectors(cov, k)
    _, second, third = np.linalg.eigvalsh(cov)
    return ((cov - second * np.eye(3)) @ (cov - third * np.eye(3)))[:, :1]


closed_form_3x3 = Variant(fit_spectral, solve=_solve_3x3_by_first_column)
labels_as_bool = Variant(fit_spectral, select_positives=lambda x, labels: x[labels.astype(bool)])


def _orthonormalize_with_cutoff(transform, axes):
    left, singular_values, _ = scipy.linalg.svd(transform @ axes, full_matrices=False)
    return left * (singular_values > 1e-3 * singular_values[0])


def _rank_by_floored_variances(cov, k):
    variances, axes = np.linalg.eigh(cov)
    return axes[:, np.argsort(1 / np.maximum(variances, 1e-8))[-k:]]


float32_rank_cutoff = Float32Variant(
    fit_spectral,
    whiten=float32.whiten_standardized,
    solve=float32.compute_lowest_eigenvectors,
    back_transform=_orthonormalize_with_cutoff,
)
floored_variances = Variant(fit_spectral, solve=_rank_by_floored_variances)
