"""How much each parameter of a sampled design matters, and how much the seed does.

Throughout, `y` holds one metric by sample, point within the sample, and run. `x` holds the
parameters by sample, point and parameter. Run r has the same seed at every point.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from coordlab.experiments.designs import Design
from coordlab.experiments.ranges import Choices
from coordlab.experiments.statistics import Reals

SEED = "(seed)"
MEASURES = {
    "latin": ("first_order", "correlation"),
    "morris": ("mu_star", "mu", "sigma"),
    "sobol": ("total", "first_order"),
}
"""What each design estimates for a parameter. The first measure ranks them."""
_LIMITS = {
    "mu": (-np.inf, np.inf),
    "correlation": (-1, 1),
    **dict.fromkeys(("mu_star", "sigma"), (0, np.inf)),
}
_MOST_PARTS, _MOST_DEGREE, _ROUNDING = 32, 10, 1e-12
_CHANCE = "the settings differ no more than chance explains. More runs might tell them apart"


def analyse(design: Design, points: pd.DataFrame, values: Reals) -> pd.DataFrame:
    """The ranked parameters of one group, and then the seed.

    `points` has the parameters of each setting, and `values` a row for each setting and a column
    for each run, with NaN where a run has no value.
    """
    shape = design.samples, design.points_per_sample, -1
    x, y = _complete(_as_numbers(design, points).reshape(shape), values.reshape(shape))
    measures, count = MEASURES[design.kind], len(design.ranges)
    found, seed = np.full((3, len(measures), count), np.nan), np.full(3, np.nan)
    obstacle = _obstacle(design, y)
    with np.errstate(all="ignore"):
        if not obstacle:
            estimator = {"latin": _latin, "morris": _morris, "sobol": _sobol}[design.kind]
            found = _with_interval(partial(estimator, design), x, y)
            found[np.abs(found) < _ROUNDING * np.fmax.reduce(np.abs(found[0, 0]))] = 0
            if np.isnan(found[0, 0]).all():
                obstacle = _CHANCE
        if len(y) > 1 and y.shape[2] > 1 and not _is_constant(y):
            seed = np.exp(_with_interval(lambda _, y: np.log(_seed_share(y)), x, y))
            seed = np.minimum(seed, 1) if seed[0] > _ROUNDING else np.zeros(3)
    rank = pd.Series(found[0, 0]).rank(method="min", ascending=False).astype("Int64")
    columns: dict[str, Any] = {"parameter": list(design.ranges), "rank": rank}
    for k, name in enumerate(measures):
        columns |= _columns(name, np.clip(found[:, k], *_LIMITS.get(name, (0, 1))))
    ranked = pd.DataFrame(columns).sort_values("rank", kind="stable", ignore_index=True)
    ranked = ranked.reindex(range(count + 1)).fillna({"parameter": SEED})
    return ranked.assign(**_columns("seed_share", seed), samples=len(y), runs=y.shape[2]).assign(
        note=obstacle
    )


def _columns(name: str, estimates: Reals) -> dict[str, Any]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimates, strict=True))


def _as_numbers(design: Design, points: pd.DataFrame) -> Reals:
    """Choices are numbered, and a number is replaced by its share of the range."""
    columns = (
        points[name].astype(str).rank() if isinstance(x, Choices) else points[name].map(x.share)
        for name, x in design.ranges.items()
    )
    return np.column_stack(list(columns))


def _complete(x: Reals, y: Reals) -> tuple[Reals, Reals]:
    """Leave out the seeds or the samples that lack a value, whichever keeps more of the runs."""
    y = y[..., ~np.isnan(y).all((0, 1))] if np.isfinite(y).any() else y
    samples, seeds = ~np.isnan(y).any((1, 2)), ~np.isnan(y).any((0, 1))
    return (x, y[..., seeds]) if seeds.mean() > samples.mean() else (x[samples], y[samples])


def _is_constant(values: Reals, axis: tuple[int, ...] | None = None) -> bool:
    return bool(np.all(np.ptp(values, axis) <= _ROUNDING * np.abs(values).max()))


def _obstacle(design: Design, y: Reals) -> str:
    if len(y) < design.fewest_samples:
        return "too many runs failed or have no value"
    if _is_constant(y):
        return f"it is {y.mean():.6g} in every run"
    if _is_constant(y, (0, 1)):
        return "none of them changes it"
    return _CHANCE if y.shape[2] > 1 and _chance_of_differences(y) > 0.05 else ""


def _chance_of_differences(y: Reals) -> float:
    """The p-value of an analysis of variance by setting and seed. Equal settings count once."""
    table = np.unique(y.reshape(-1, y.shape[2]), axis=0)
    (settings, runs), table = table.shape, table - table.mean(0)
    between, rest = runs * table.mean(1).var(), table.var(1, ddof=1).mean()
    ratio = between / rest if rest else np.inf
    return float(special.fdtrc(settings - 1, (settings - 1) * (runs - 1), ratio))


def _with_interval(estimate: Callable[[Reals, Reals], Reals], x: Reals, y: Reals) -> Reals:
    """An estimate, and the ends of its 95% interval. They are infinite if the data set none.

    Both the points and the seeds are a sample, so the errors from the two are added.
    """
    samples, _, runs = y.shape
    by_points = _jackknife(lambda kept: estimate(x[kept], y[kept]), samples)
    by_seeds = _jackknife(lambda kept: estimate(x, y[..., kept]), runs) if runs > 1 else 0
    value, half = estimate(x, y), np.hypot(by_points, by_seeds)
    half = np.where(np.isnan(half), np.inf, half)
    return np.array([value, value - half, value + half])


def _jackknife(estimate: Callable[[Any], Reals], count: int) -> Reals:
    """Half of Student's 95% interval, from leaving out each part of `count` items in turn."""
    items = np.arange(count)
    parts = np.array_split(items, min(count, _MOST_PARTS))
    error = np.std([estimate(np.delete(items, x)) for x in parts], 0) * np.sqrt(len(parts) - 1)
    return np.asarray(special.stdtrit(len(parts) - 1, 0.975) * error)


def _without_noise(variances: Callable[[Reals], Reals], y: Reals) -> Reals:
    """Variances of the expected metric: those of the mean of R runs, less the noise in that mean.

    `variances` is quadratic in y, and has one result for each run. If the noise adds N to the
    result V of one run, it adds N / R to that of the mean. So V = (R * mean's - run's) / (R - 1).
    """
    y, runs = y - y.mean((0, 1)), y.shape[2]
    of_mean = variances(y.mean(2, keepdims=True))[..., 0]
    return of_mean if runs == 1 else (runs * of_mean - variances(y).mean(-1)) / (runs - 1)


def _shares(variances: Callable[[Reals], Reals], y: Reals) -> Reals:
    """The other variances as shares of the first."""
    found = _without_noise(variances, y)
    return np.asarray(found[1:] / (found[0] if found[0] > 0 else np.nan))


def _seed_share(y: Reals) -> Reals:
    """W / (V + W), where W is the variance between a setting's runs, averaged over the settings,
    and V is the variance of the expected metric between settings.
    """
    if y.shape[2] < 2:
        return np.array(np.nan)
    within = y.var(2, ddof=1).mean()
    between = _without_noise(lambda y: y.var((0, 1), ddof=1), y)
    return np.asarray(within / (np.maximum(between, 0) + within))


def _sobol(_: Design, __: Reals, y: Reals) -> Reals:
    """Total: mean (f(AB) - f(A))^2 / 2V. First order: mean f(B) (f(AB) - f(A)) / V."""

    def variances(y: Reals) -> Reals:
        changes, b = y[:, 1:-1] - y[:, :1], y[:, -1:]
        return np.vstack(
            [y[:, [0, -1]].var((0, 1)), (changes**2).mean(0) / 2, (b * changes).mean(0)]
        )

    return _shares(variances, y).reshape(2, -1)


def _morris(design: Design, x: Reals, y: Reals) -> Reals:
    """The mean size, the mean and the standard deviation of (f(x + step) - f(x)) / step.

    A step is the share of its range that a number really moved. Between two choices it is 1.
    """
    moves = np.diff(x, axis=1)
    steps = np.where(np.isnan(_ordered(design)), 1, np.abs(moves).sum(1))
    effects = pd.DataFrame(np.einsum("sp,spk->sk", np.diff(y.mean(2)), np.sign(moves)) / steps)
    spread = effects.std(ddof=int(len(effects) > 1))  # pandas leaves out the paths with no step.
    return np.array([effects.abs().mean(), effects.mean() * _ordered(design), spread])


def _latin(design: Design, x: Reals, y: Reals) -> Reals:
    """First order: the variance that a sum of one curve for each parameter no longer explains,
    once that parameter's curve is left out. Also Spearman's correlation, for the direction.
    """
    degree = np.clip(design.samples // (4 * len(design.ranges)), 2, _MOST_DEGREE)
    degree = min(degree, max(2, len(x) // len(design.ranges) // 2))  # Samples may be missing.
    places = pd.DataFrame(x[:, 0]).rank(pct=True).to_numpy().T
    curves = [
        np.equal.outer(column, np.unique(column))
        if isinstance(each, Choices)
        else np.polynomial.legendre.legvander(2 * column - 1, degree)
        for each, column in zip(design.ranges.values(), places, strict=True)
    ]
    terms = np.hstack([np.ones((len(x), 1)), *curves])
    owners = np.repeat(range(-1, len(curves)), [1, *(each.shape[1] for each in curves)])
    products = terms.T @ terms

    def variances(y: Reals) -> Reals:
        moments, squares = terms.T @ y[:, 0], (y**2).sum((0, 1))

        def unexplained(kept: Any) -> Reals:
            fit, _, rank, _ = np.linalg.lstsq(products[kept][:, kept], moments[kept], rcond=1e-10)
            return np.asarray((squares - (fit * moments[kept]).sum(0)) / (len(y) - rank))

        rest = unexplained(slice(None))
        losses = (unexplained(owners != k) - rest for k in range(len(curves)))
        return np.array([squares / (len(y) - 1), *losses])

    ranks = pd.Series(y.mean((1, 2))).rank()
    correlation = np.corrcoef(ranks, places)[0, 1:]
    return np.array([_shares(variances, y), correlation * _ordered(design)])


def _ordered(design: Design) -> Reals:
    """1 for a range of numbers. NaN for choices, among which an effect has no direction."""
    return np.array([np.nan if isinstance(x, Choices) else 1 for x in design.ranges.values()])
