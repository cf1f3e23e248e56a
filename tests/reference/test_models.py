"""The data models. The statistical checks together raise a false alarm on under 1 seed in 10^4."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from halfspace_oracle import reference as ref

AFFINE = ref.random_affine(4, 0, offset=10)
DISTRIBUTIONS = {
    "gaussian": stats.norm(),
    "uniform": stats.uniform(-(3**0.5), 12**0.5),
    "laplace": stats.laplace(scale=0.5**0.5),
    "logistic": stats.logistic(scale=3**0.5 / np.pi),
}


@pytest.mark.parametrize(
    ("concept", "mass"),
    [
        (ref.slab(-0.5, 2), stats.norm.cdf(2) - stats.norm.cdf(-0.5)),
        (ref.orthant([0, 1]), stats.norm.cdf(1) / 2),
        (ref.Polytope([[1, 0], [1, 1]], [0, 0]), 3 / 8),
        (ref.Cone(3, 1.0), (1 - np.cos(1)) / 2),
        (ref.Cone(1, 1.0, apex=-1), stats.norm.cdf(1)),
        (ref.Ellipsoid([2, 2, 2]), stats.chi2.cdf(4, 3)),
        (ref.Ellipsoid([2], centre=[1]), stats.norm.cdf(3) - stats.norm.cdf(-1)),
    ],
)
def test_concept_has_expected_mass_and_ignores_other_directions(concept, mass):
    model = ref.GaussianModel(concept, AFFINE)
    points, labels = model.sample(40_000, 1)
    assert stats.binomtest(int((labels == 1).sum()), len(labels), mass).pvalue > 1e-6
    orthogonal_direction = np.linalg.svd(model.truth.basis).U[:, -1]
    assert np.array_equal(model.label(points + 30 * orthogonal_direction), labels)


def test_gaussian_map_has_given_mean_covariance_and_normals():
    covariance, normals = (
        AFFINE.matrix @ AFFINE.matrix.T,
        np.array([[1, 0], [2, 1], [0, 3], [1, 1]]),
    )
    affine = ref.gaussian_map([1, 2, 3, 4], covariance, normals)
    assert_allclose(affine.matrix @ affine.matrix.T, covariance, atol=1e-12)
    assert_allclose(affine(np.zeros((1, 4))), [[1, 2, 3, 4]])
    normal_subspace = ref.NormalSubspace(affine, 2)
    assert normal_subspace.sines(normals).max() < 1e-14
    assert_allclose(
        normal_subspace.basis[:, 0],
        normals[:, 0] / np.sqrt(normals[:, 0] @ covariance @ normals[:, 0]),
        atol=1e-14,
    )


def test_angles_are_measured_in_latent_coordinates():
    normal_subspace = ref.NormalSubspace(ref.AffineMap(np.diag([1, 1e5]), [0, 0]), 1)
    assert_allclose(normal_subspace.sines([1, 1e-5]), [0.5**0.5])


def test_random_affine_and_polytope_respect_parameters():
    assert np.linalg.cond(ref.random_affine(6, 1, condition=300).matrix) == pytest.approx(300)
    polytope = ref.random_polytope(3, 20, 0, offset=0.4)
    assert_allclose(np.linalg.norm(polytope.normals, axis=1), np.ones(3))
    assert_allclose(polytope.offsets, [0.4] * 3)


def test_product_design_has_no_sampling_error():
    rng = np.random.default_rng(0)
    relevant, irrelevant = rng.standard_normal((60, 2)), rng.standard_normal((3, 2))
    points, labels, normal_subspace = ref.product_design(
        relevant, relevant.max(axis=1) < 0.5, irrelevant, AFFINE
    )
    result = ref.spectral_subspace(points, labels, 2)
    assert len(points) == 180
    assert normal_subspace.sines(result.basis).max() < 1e-12
    assert_allclose(result.variances[2:], 1, rtol=1e-12)


@pytest.mark.parametrize("q", ref.MARGINALS)
def test_band_model_follows_marginal_outside_band(q):
    model, distribution = ref.BandModel.from_quantiles(q, 0.45, 0.8, AFFINE), DISTRIBUTIONS[q]
    assert_allclose([model.a, model.b, model.epsilon], [*distribution.ppf([0.45, 0.8]), 0.35])
    points, true_labels = model.sample(20_000, 2)
    probabilities = distribution.cdf(AFFINE.to_latent(points))
    assert np.array_equal(true_labels, model.label(points))
    assert probabilities[true_labels == -1, 0].max() <= 0.45 + 1e-12
    assert probabilities[true_labels == 1, 0].min() >= 0.8 - 1e-12
    probabilities[:, 0] = (probabilities[:, 0] - 0.35 * (true_labels == 1)) / 0.65
    assert min(stats.kstest(column, "uniform").pvalue for column in probabilities.T) > 1e-6


@pytest.mark.parametrize("q", ["gaussian", stats.norm()])
def test_band_model_samples_sides_of_tiny_mass(q):
    points, labels = ref.BandModel(q, -20, 20, ref.identity_map(1)).sample(2000, 0)
    distances = points[:, 0] * labels - 20
    assert distances.min() > 0
    # The mean of 2,000 distances has a standard error of 2.2%: a false alarm rate of 1e-5.
    assert distances.mean() == pytest.approx(stats.truncnorm(20, np.inf).mean() - 20, rel=0.1)
    with pytest.raises(ValueError, match="leaves no"):
        ref.BandModel(q, -38, 0, ref.identity_map(1))


def test_split_error_ignores_which_side_is_positive():
    true_labels = np.array([1, 1, -1, -1])
    assert [
        ref.split_error(s, true_labels)
        for s in (true_labels, -true_labels, np.array([1, -1, 1, 1]))
    ] == [
        0,
        0,
        0.25,
    ]


@pytest.mark.parametrize(
    ("build_model", "message"),
    [
        (lambda: ref.slab(1, 1), "hi must be a number"),
        (lambda: ref.Polytope([[1, 0], [-2, 0]], [1, 1]), "normals has dependent columns"),
        (lambda: ref.Polytope([[1, 0], [0, 1]], [1]), "offsets must be 2 numbers"),
        (lambda: ref.Cone(2, 2.0), "half_angle"),
        (lambda: ref.Ellipsoid([1, 0]), "semi_axes"),
        (
            lambda: ref.GaussianModel(ref.orthant([0] * 5), AFFINE),
            "dimension must be an integer from 1 to 4",
        ),
        (lambda: ref.GaussianModel(ref.slab(0, 1), AFFINE).sample(0, 0), "n_samples"),
        (lambda: ref.AffineMap(np.ones((2, 2)), [0, 0]), "dependent columns"),
        (lambda: ref.AffineMap(np.ones((3, 2)), [0, 0]), "must be square"),
        (lambda: ref.gaussian_map([0, 0], [[1, 2], [2, 1]], [1, 0]), "not positive definite"),
        (lambda: ref.gaussian_map([0, 0], [[1, 0.5], [0, 1]], [1, 0]), "symmetric"),
        (lambda: ref.NormalSubspace(AFFINE, 1).sines([1, 0]), "basis must have 4 rows"),
        (lambda: ref.BandModel("cauchy", 0, 1, AFFINE), "q must be one of gaussian, uniform"),
        (lambda: ref.BandModel("uniform", 1, 2, AFFINE), "leaves no uniform mass"),
        (lambda: ref.BandModel("laplace", 1, 0, AFFINE), "b must be a number"),
    ],
)
def test_models_reject_invalid_arguments(build_model, message):
    with pytest.raises(ValueError, match=message):
        build_model()


@pytest.mark.parametrize(
    ("concept", "boundary_point"),
    [
        (ref.slab(0, 1), [1]),
        (ref.Cone(2, 1.5, apex=2), [2, 0]),
        (ref.Ellipsoid([0.5, 4], centre=[3, 1]), [3.5, 1]),
    ],
)
def test_concepts_are_closed(concept, boundary_point):
    outward_step = -0.01 if isinstance(concept, ref.Cone) else 0.01
    assert concept.contains(
        np.array([boundary_point, np.add(boundary_point, outward_step)])
    ).tolist() == [True, False]


def test_default_parameters_and_minimum_sizes():
    affine = ref.random_affine(400, 0)
    assert_allclose(np.linalg.svd(affine.matrix).S[[0, -1]], [10, 1])
    assert 0.8 < affine.shift.std() < 1.2
    assert np.linalg.cond(ref.random_affine(3, 0, condition=1).matrix) == pytest.approx(1)
    assert ref.random_polytope(1, 1, 0).offsets.tolist() == [0.7]
    assert ref.GaussianModel(ref.slab(0, 1), AFFINE).sample(1, 0)[0].shape == (1, 4)
    assert ref.BandModel("uniform", 0, 1, AFFINE).sample(1, 0)[0].shape == (1, 4)


def test_product_design_requires_irrelevant_columns():
    points, _, normal_subspace = ref.product_design([[0], [1]], [0, 1], np.eye(3), AFFINE)
    assert (points.shape, normal_subspace.k) == ((6, 4), 1)
    with pytest.raises(ValueError, match="relevant must be an integer from 1 to 3"):
        ref.product_design(np.eye(4), [0, 1, 1, 1], np.eye(3), AFFINE)


def test_symmetry_tolerance_is_relative_to_covariance():
    with pytest.raises(ValueError, match="symmetric"):
        ref.gaussian_map([0, 0], [[1e-9, 5e-10], [0, 1e-9]], [1, 0])


@pytest.mark.parametrize("q", ref.MARGINALS)
def test_marginal_cdf_matches_scipy(q):
    grid = [-1.5, -0.5, 0, 0.5, 1.5]
    assert_allclose([ref.MARGINALS[q].cdf(x) for x in grid], DISTRIBUTIONS[q].cdf(grid))


def test_band_label_changes_at_midpoint():
    model = ref.BandModel("gaussian", 1, 3, ref.identity_map(1))
    assert model.label([[1.9], [2], [2.1]]).tolist() == [-1, -1, 1]


@pytest.mark.parametrize(
    ("probabilities", "name"), [((1, 1.5), "lower"), ((0.5, 1), "upper"), ((0.5, 1.5), "upper")]
)
def test_from_quantiles_rejects_probability_outside_open_interval(probabilities, name):
    with pytest.raises(ValueError, match=f"{name} must be a number"):
        ref.BandModel.from_quantiles("gaussian", *probabilities, AFFINE)


@pytest.mark.parametrize("q", ["gaussian", "laplace", "logistic"])
def test_cdf_inverts_quantile_far_in_the_tail(q):
    assert ref.MARGINALS[q].cdf(float(ref.MARGINALS[q].quantile(1e-30))) / 1e-30 == pytest.approx(1)
