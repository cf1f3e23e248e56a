"""Unlabelled data with a known margin: an affine product distribution with a band deleted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...utils.errors import InputError
from ...utils.validation import Array, as_integer, as_number
from .affine import AffineMap, NormalSubspace, Seed
from .coordinate import compute_centre_and_scale
from .labelled import Labels
from .marginals import Distribution, Marginal, as_marginal

MIN_SIDE_MASS = 1e-280
"""Below this, the tail probabilities of a side's points would underflow."""


@dataclass(frozen=True)
class BandModel:
    """x = affine(z), where z has independent entries from q, and z₁ is outside [a, b].

    Parameters
    ----------
    q : {"gaussian", "uniform", "laplace", "logistic"} or SciPy distribution
        The marginal distribution, which must be symmetric and log-concave. A SciPy distribution is
        shifted and scaled to mean 0 and variance 1, which the named ones have.
    a, b : float
        The endpoints of the band, in standard deviations from the mean of q, with a < b.
    affine : AffineMap

    Raises
    ------
    ValueError
        If `q` is not such a distribution, `a >= b`, or one side of the band has no mass.
    """

    q: str | Distribution
    a: float
    b: float
    affine: AffineMap

    def __post_init__(self) -> None:
        if not isinstance(self.affine, AffineMap):
            raise InputError(f"affine must be an AffineMap, but is a {type(self.affine).__name__}")
        as_number(self.b, "b", as_number(self.a, "a"))
        if min(self.side_masses) < MIN_SIDE_MASS:
            mass = f"{self.q} mass" if isinstance(self.q, str) else "mass of the standardised q"
            raise InputError(f"the band [{self.a}, {self.b}] leaves no {mass} on one side")

    @classmethod
    def from_quantiles(
        cls, q: str | Distribution, lower: float, upper: float, affine: AffineMap
    ) -> BandModel:
        """Build the model whose band lies between two quantiles of `q`.

        Parameters
        ----------
        q : str or SciPy distribution
        lower, upper : float
            Probabilities with 0 < lower < upper < 1. The band's mass is ε = upper - lower.
        affine : AffineMap

        Returns
        -------
        BandModel

        Raises
        ------
        ValueError
            If `q` is invalid, or a probability is out of range.
        """
        probabilities = as_number(lower, "lower", 0, 1), as_number(upper, "upper", lower, 1)
        a, b = as_marginal(q).quantile(probabilities).tolist()
        return cls(q, a, b, affine)

    @property
    def marginal(self) -> Marginal:
        """The distribution q, with mean 0 and variance 1."""
        return as_marginal(self.q)

    @property
    def epsilon(self) -> float:
        """The mass of the band under q."""
        return 1 - sum(self.side_masses)

    @property
    def truth(self) -> NormalSubspace:
        """The span of the band's normal. Its `sines` are measured in the coordinates z."""
        return NormalSubspace(self.affine, 1)

    @property
    def whitened_truth(self) -> NormalSubspace:
        """The same span, whose `sines` are measured in the distribution's whitened coordinates.

        Deleting the band changes the variance of z₁, so these differ from the latent coordinates.
        """
        scales = np.ones(self.affine.n)
        scales[0] = self.standard_deviation
        return NormalSubspace(AffineMap(self.affine.matrix * scales, self.affine.shift), 1)

    @property
    def standard_deviation(self) -> float:
        """The standard deviation of z₁, after the band is deleted."""
        return compute_centre_and_scale(self.marginal.density, float(self.a), float(self.b))[1]

    def sample(self, n_samples: int, seed: Seed) -> tuple[Array, Labels]:
        """Draw independent points.

        Parameters
        ----------
        n_samples : int
        seed : int, Generator or SeedSequence

        Returns
        -------
        points : ndarray of shape (n_samples, n)
        labels : ndarray of shape (n_samples,)
            The true labels, for evaluation only: +1 above the band, -1 below it.
        """
        shape = as_integer(n_samples, "n_samples"), self.affine.n
        probabilities = np.maximum(np.random.default_rng(seed).random(shape), 2.0**-54)
        total_mass, fractions = sum(self.side_masses), probabilities[:, 0]
        labels = np.where(fractions * total_mass > self.side_masses[0], 1, -1)
        # A point above the band is mirrored, since 1 minus a small tail mass would round to 1.
        probabilities[:, 0] = total_mass * np.where(labels > 0, 1 - fractions, fractions)
        latent_points = self.marginal.quantile(probabilities)
        latent_points[:, 0] *= -labels
        return self.affine(latent_points), labels

    def label(self, points: ArrayLike) -> Labels:
        """Return +1 for each row of `points` above the midpoint of the band, and -1 otherwise."""
        return np.where(self.affine.to_latent(points)[:, 0] > (self.a + self.b) / 2, 1, -1)

    @property
    def side_masses(self) -> tuple[float, float]:
        """The mass of q below and above the band."""
        return self.marginal.cdf(self.a), self.marginal.cdf(-self.b)


def split_error(predicted: Labels, expected: Labels) -> float:
    """Return the fraction of points on which two splits disagree, up to swapping the labels.

    Parameters
    ----------
    predicted, expected : ndarray of shape (m,)
        Labels that are -1 or +1.

    Returns
    -------
    float
        A value from 0 to 0.5.
    """
    disagreement = float(np.mean(predicted != expected))
    return min(disagreement, 1 - disagreement)
