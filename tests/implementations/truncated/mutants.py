"""Implementations of the truncated Gaussian's moments, each with one bug."""

import numpy as np
from scipy.special import erfcx, ndtr

from .. import Variant
from .correct import compute_closed_form_moments, integrate_moments


def _compute_normal_pdf(x):
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def _compute_naive_moments(lo, hi, mu):
    a, b = lo - mu, hi - mu
    mean, variance = compute_closed_form_moments(
        a, b, _compute_normal_pdf, ndtr(-a) - ndtr(-b) if a > 0 else ndtr(b) - ndtr(a)
    )
    return mean + mu, variance


def _make_conditional_variant(condition, approximation):
    return Variant(
        lambda *arguments: (approximation if condition(*arguments) else integrate_moments)(
            *arguments
        )
    )


def _compute_mills_ratio_moments(lo, _, mu):
    """The mean is accurate, but the variance suffers catastrophic cancellation."""
    hazard = np.sqrt(2 / np.pi) / erfcx((lo - mu) / np.sqrt(2))
    return mu + hazard, 1 + hazard * (lo - mu - hazard)


def _compute_uniform_moments(lo, hi, _):
    return (lo + hi) / 2, (hi - lo) ** 2 / 12


def _compute_cached_moments(lo, hi, mu, cache={}):  # noqa: B006
    return cache.setdefault((round(lo, 5), round(hi, 5), mu), integrate_moments(lo, hi, mu))


plain_formulas = Variant(_compute_naive_moments)
formulas_unless_far = _make_conditional_variant(
    lambda lo, hi, mu: abs(lo - mu) < 3, _compute_naive_moments
)
mills_ratio = _make_conditional_variant(
    lambda lo, hi, mu: hi == np.inf and lo > mu, _compute_mills_ratio_moments
)
uniform_when_narrow = _make_conditional_variant(
    lambda lo, hi, mu: hi - lo < 1e-5, _compute_uniform_moments
)
exponential_when_far = _make_conditional_variant(
    lambda lo, hi, mu: hi - lo > 1 and lo - mu > 500,
    lambda lo, _, mu: (lo + 1 / (lo - mu), (lo - mu) ** -2),
)
ends_clipped = Variant(lambda lo, hi, mu: integrate_moments(max(lo, -1e6), min(hi, 1e6 + 1), mu))
cut_too_soon = Variant(integrate_moments, log_density_cutoff=18.0)
mu_forgotten = Variant(lambda lo, hi, mu: integrate_moments(lo - mu, hi - mu, 0.0))
deviation_for_variance = Variant(lambda *a: np.power(integrate_moments(*a), [1, 0.5]))
float32_result = Variant(lambda *a: np.float32(integrate_moments(*a)))
cached_coarsely = Variant(_compute_cached_moments)
half_line_when_wide = _make_conditional_variant(
    lambda lo, hi, mu: hi - lo > 5 and lo >= mu, lambda lo, _, mu: integrate_moments(lo, np.inf, mu)
)
symmetric_about_zero = _make_conditional_variant(
    lambda lo, hi, mu: lo == -hi and lo < mu < hi < np.inf,
    lambda lo, hi, mu: (mu, integrate_moments(lo, hi, 0.0)[1]),
)
