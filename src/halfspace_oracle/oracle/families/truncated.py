"""Cases for `truncated`. An interval has a distance from mu (`offset`) and a width (`scale`)."""

import math
from functools import partial

from ...properties.contracts.solution import Precision
from ...properties.contracts.truncated import TruncatedInputs
from ..runners.calls import Call
from .case_spec import CaseSpec, Choice, Corpus, Family, Level, LevelRange, Stratum, make_case_specs
from .random_cases import draw_families


def _build_calls(spec: CaseSpec) -> tuple[Call, ...]:
    """Build the calls. The baseline interval has width 2, near mu = 0. Odd variants mirror it."""
    rng = spec.make_rng("interval")
    jitter = rng.uniform(1, 1.3, 2) if spec.variant >= 2 else (1, 1)
    start = spec.get("offset", rng.uniform(-1.5, 0.5)) * jitter[0]
    width = spec.get("scale", 2.0) * jitter[1]
    lo, hi = spec.get("values", lambda *ends: ends)(start, start + width)
    lo, hi = (-hi, -lo) if spec.variant % 2 else (lo, hi)
    mu, shift = spec.get("settings", (0.0, 0.0))
    call_inputs = [TruncatedInputs(float(lo + shift), float(hi + shift), mu)]
    if change := spec.get("earlier-calls"):
        call_inputs.insert(0, TruncatedInputs(*change(*call_inputs[0].arguments)))
    return tuple(map(Call, call_inputs))


def _make_distance_level(distance: float) -> Level:
    description = f"the interval lies to one side of mu (here about {distance:g} away)"
    return Level("offset", f"{distance:g}-from-mu", distance, "far-tails", description=description)


def _make_straddling_level(distance: float) -> Level:
    description = f"the interval extends towards mu (here from {distance:g} away)"
    return Level("offset", f"{distance:g}-before-mu", -distance, "wide", description=description)


def _make_width_level(width: float) -> Level:
    description = f"the interval is {'narrow' if width < 2 else 'wide'} (here about {width:g})"
    family = "narrow" if width < 2 else "wide"
    return Level("scale", f"{width:g}-wide", width, family, description=description)


def _make_mu_level(mu: float, moves_interval: bool = True) -> Level:
    """If the interval stays, an end at 0 or a symmetry about 0 no longer refers to mu."""
    name = f"mu-{mu:g}" if moves_interval else f"mu-alone-{mu:g}"
    value = mu, mu * moves_interval
    return Level("settings", name, value, "shifted", description=f"mu is not 0 (here {mu:g})")


def _make_off_center_level(fraction: float) -> Level:
    """Return a level whose interval is centred on mu, to within a fraction of its width."""

    def move_ends(lo: float, hi: float) -> tuple[float, float]:
        return (fraction - 0.5) * (hi - lo), (fraction + 0.5) * (hi - lo)

    name = f"centred-within-{fraction:g}" if fraction else "centred"
    return Level("values", name, move_ends, "symmetric", ("offset",))


def _make_near_duplicate_level(argument_index: int, size: float) -> Level:
    """Return a level with an earlier call in which one argument differs by `size`."""

    def move_argument(*arguments: float) -> list[float]:
        step = size if argument_index else -size  # the interval never shrinks
        return [value + step * (i == argument_index) for i, value in enumerate(arguments)]

    name = f"after-{('lo', 'hi', 'mu')[argument_index]}-moved-{size:g}"
    return Level("earlier-calls", name, move_argument, "repeated-calls")


_HALF_LINE = Level("values", "half-line", lambda lo, _: (lo, math.inf), "infinite-ends", ("scale",))
_EARLIER_CALL_LEVELS = [
    Level("earlier-calls", f"after-{name}", change, "repeated-calls")
    for name, change in {
        "another-mu": lambda lo, hi, mu: (lo, hi, mu + 1),
        "a-nudge": lambda lo, hi, mu: (lo - 1e-7, hi, mu),
        "its-mirror-image": lambda lo, hi, mu: (-hi, -lo, -mu),
        "its-translation": lambda lo, hi, mu: (lo + 1, hi + 1, mu + 1),
    }.items()
]
_CHOICES = [
    Choice(
        0.55,
        [LevelRange(_make_distance_level, *r) for r in [(1e-3, 3), (1, 12), (3, 60), (30, 1e9)]],
    ),
    Choice(0.2, [LevelRange(_make_straddling_level, *r) for r in [(1e-9, 1), (1, 50)]]),
    Choice(0.05, [_make_straddling_level(0)]),
    Choice(
        0.9,
        [
            LevelRange(_make_width_level, *r)
            for r in [(1e-13, 1e-3), (1e-4, 1), (0.05, 8), (1, 100)]
        ],
    ),
    Choice(0.03, [LevelRange(_make_width_level, 100, 1e300)]),
    Choice(0.15, [_HALF_LINE]),
    Choice(0.08, [_make_off_center_level(0), LevelRange(_make_off_center_level, 1e-12, 0.5)]),
    Choice(
        0.35,
        [LevelRange(make, 1e-2, 1e9) for make in (_make_mu_level, lambda x: _make_mu_level(-x))],
    ),
    Choice(0.08, [LevelRange(partial(_make_mu_level, moves_interval=False), 1e-9, 100)]),
    Choice(0.04, _EARLIER_CALL_LEVELS),
    Choice(
        0.08, [LevelRange(partial(_make_near_duplicate_level, i), 1e-14, 1e-2) for i in range(3)]
    ),
]


def _list_families() -> list[Family]:
    distances = 3, 5, 8, 12, 20, 26, 37, 40, 100, 1e3, 1e4, 1e6, 1e9
    far_levels = [_make_distance_level(distance) for distance in distances]
    widths = 0.3, 0.1, 0.02, 4e-3, 1e-3, 1e-4, 1e-6, 1e-9, 1e-12
    narrow_levels = [_make_width_level(width) for width in widths]
    wide_levels = [_make_width_level(width) for width in (6, 15, 80, 1e4, 1e160, 1e300)]
    straddling_levels = [_make_straddling_level(distance) for distance in (0, 3, 7, 39, 1e3)]
    whole_line = Level("values", "whole-line", lambda *_: (-math.inf, math.inf), "infinite-ends")
    symmetric = _make_off_center_level(0)
    shifts = [_make_mu_level(mu) for mu in (0.7, -3.0, 50.0, -1e4, 1e8)]
    all_variants, jittered_variants = range(4), [2, 3]
    families = {
        "basic": ("a formula is incorrect", make_case_specs(variants=range(12))),
        "repeated-calls": (
            "a cache's key is too coarse",
            make_case_specs(_EARLIER_CALL_LEVELS, variants=jittered_variants),
        ),
        "infinite-ends": (
            "an infinite endpoint is multiplied by a density of zero",
            make_case_specs([_HALF_LINE], [None, *straddling_levels], variants=all_variants)
            + make_case_specs([whole_line], variants=[0]),
        ),
        "wide": (
            "the square of a finite endpoint overflows",
            make_case_specs(wide_levels, variants=jittered_variants)
            + make_case_specs(wide_levels[2:4], straddling_levels[:4], variants=jittered_variants),
        ),
        "far-tails": (
            "the mass underflows, or the variance is lost to cancellation",
            make_case_specs(far_levels, [None, _HALF_LINE], variants=all_variants),
        ),
        "narrow": (
            "the mass or the variance is lost to cancellation",
            make_case_specs(narrow_levels, variants=all_variants),
        ),
        "symmetric": (
            "a division by a mean of exactly zero",
            make_case_specs([symmetric], [None, *narrow_levels[::2], *wide_levels], variants=[0]),
        ),
        "shifted": (
            "mu is not subtracted, or is left in the squares",
            make_case_specs(shifts, [None, _HALF_LINE], variants=jittered_variants)
            + make_case_specs(shifts, [whole_line], variants=[0])
            + make_case_specs(
                [_make_mu_level(mu, moves_interval=False) for mu in (1e-6, -0.4, 3.0)],
                [symmetric, straddling_levels[0]],
                variants=[0, 1],
            ),
        ),
    }
    return [Family(name, *family) for name, family in families.items()]


class TruncatedCorpus(Corpus):
    variant_count = 2  # the other variants move the ends

    def list_families(self, precision: Precision, seed: int = 0) -> list[Family]:
        hint = "neither formula is accurate near the point where the code switches between them"
        random_families = draw_families(self, {"pairs": hint}, [Stratum(700)], precision, seed)
        return [*_list_families(), *random_families]

    def list_choices(self, precision: Precision) -> list[Choice]:
        return _CHOICES

    def build(self, spec: CaseSpec) -> tuple[Call, ...]:
        return _build_calls(spec)


CORPUS = TruncatedCorpus()
