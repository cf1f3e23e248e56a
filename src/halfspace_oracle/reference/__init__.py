"""Reference implementations of both algorithms in float64, and data models with ground truth."""

from .angles import principal_angles
from .contrastive import Candidate, Halfspace, contrastive_moments, get_default_alphas
from .spectral import Subspace, spectral_subspace
from .whitening import Whitening, whiten
lazy from .bounds.contrastive_law import (
    compute_first_order_sizes,
    estimate_contrastive_sample_size,
    predict_contrastive_error,
)
lazy from .bounds.error_law import (
    Population,
    law_applies_from,
    population,
    predicted_error,
    samples_needed,
)
lazy from .bounds.explicit import samples_sufficient, sine_bound
lazy from .bounds.split_certificate import bound_split_error
lazy from .models.affine import (
    AffineMap,
    NormalSubspace,
    draw_rotation,
    gaussian_map,
    identity_map,
    random_affine,
)
lazy from .models.band import BandModel, split_error
lazy from .models.concepts import Concept, Cone, Ellipsoid, Polytope, orthant, random_polytope, slab
lazy from .models.labelled import GaussianModel, product_design
lazy from .models.marginals import MARGINALS
lazy from .second_stage.learner import Hypothesis, learn_convex

__all__ = [
    "MARGINALS",
    "AffineMap",
    "BandModel",
    "Candidate",
    "Concept",
    "Cone",
    "Ellipsoid",
    "GaussianModel",
    "Halfspace",
    "Hypothesis",
    "NormalSubspace",
    "Polytope",
    "Population",
    "Subspace",
    "Whitening",
    "bound_split_error",
    "compute_first_order_sizes",
    "contrastive_moments",
    "draw_rotation",
    "estimate_contrastive_sample_size",
    "gaussian_map",
    "get_default_alphas",
    "identity_map",
    "law_applies_from",
    "learn_convex",
    "orthant",
    "population",
    "predict_contrastive_error",
    "predicted_error",
    "principal_angles",
    "product_design",
    "random_affine",
    "random_polytope",
    "samples_needed",
    "samples_sufficient",
    "sine_bound",
    "slab",
    "spectral_subspace",
    "split_error",
    "whiten",
]
