"""A sampled design's ranking of the parameters, in words and as tables."""

from typing import Any

import numpy as np
import pandas as pd

from coordlab.experiments.sensitivity import MEASURES
from coordlab.experiments.storage.results import Results

HEADINGS = {
    "total": "share of variance, in all",
    "first_order": "share of variance, alone",
    "correlation": "rank correlation",
    "mu_star": "mean size of effect",
    "mu": "mean effect",
    "sigma": "spread of effect",
}
SHARES = "total", "first_order", "seed_share"
_MOST_GROUPS = 8


def groups(results: Results, metric: str | None = None) -> dict[str, pd.DataFrame]:
    """The ranked parameters of each group."""
    frame = results.sensitivity(metric)
    return {str(x): rows.iloc[:-1] for x, rows in frame.groupby("group", sort=False)}


def estimate_text(row: Any, measure: str) -> str:
    """One measure with its interval, such as `56% (51% to 61%)`."""
    values = [row[measure + end] for end in ("", "_low", "_high")]
    if np.isnan(values[0]):
        return "n/a"
    size = max((abs(x) for x in values if np.isfinite(x)), default=0) or 1
    digits = 2 if measure == "correlation" else max(0, 2 - int(np.floor(np.log10(size))))
    value, low, high = (f"{x:.0%}" if measure in SHARES else f"{x:z,.{digits}f}" for x in values)
    return f"{value} ({low} to {high})" if np.isfinite(values).all() else f"{value} (no interval)"


def tables(results: Results, metric: str | None = None) -> dict[str, list[tuple[str, ...]]]:
    """For each group that has a ranking, a row of headings and then a row for each parameter."""
    measures = MEASURES[results.manifest["design"]["kind"]]
    return {
        group: [
            ("parameter", *(HEADINGS[x] for x in measures)),
            *(
                (row["parameter"], *(estimate_text(row, x) for x in measures))
                for row in rows.to_dict("records")
            ),
        ]
        for group, rows in groups(results, metric).items()
        if not rows["note"].iloc[0]
    }


def sentences(results: Results, metric: str | None = None) -> list[str]:
    """Which parameters matter most and how much the seed does, for each group."""
    found = groups(results, metric)
    said = [
        f"[{group}] " * bool(group) + " ".join(_about(results, rows))
        for group, rows in list(found.items())[:_MOST_GROUPS]
    ]
    if len(found) > _MOST_GROUPS:
        said.append(f"sensitivity.csv holds {len(found) - _MOST_GROUPS:,} more rankings.")
    if any(rows["runs"].iloc[0] == 1 for rows in found.values()):
        said.append(
            "With one run of each setting, the ranking holds for that seed only, and its noise "
            "counts as an effect of the parameters. Raise runs to 5 or more to learn the seed's "
            "share of the variance."
        )
    return said


def _about(results: Results, rows: pd.DataFrame) -> list[str]:
    design, first = results.manifest["design"], rows.iloc[0]
    metric, measure = results.name(first["metric"]), MEASURES[design["kind"]][0]
    tied = rows["parameter"][rows[f"{measure}_high"] >= first[f"{measure}_low"]].tolist()[1:]
    size = estimate_text(first, measure)
    if measure in SHARES:
        size += " of the variance between settings"
    else:
        size = f"a mean effect of size {size} over its range"
    if first["note"]:
        said = [f"The parameters cannot be ranked for {metric}: {first['note']}."]
    elif tied:
        said = [
            f"{first['parameter']} ranks first for {metric}, with {size}, but its interval "
            f"overlaps with that of {', '.join(tied)}. More samples or runs would narrow them."
        ]
    elif first[f"{measure}_low"] <= 0:
        said = [
            f"{first['parameter']} ranks first for {metric}, with {size}, but may not matter at "
            "all. More samples or runs would tell."
        ]
    else:
        said = [f"{first['parameter']} matters most for {metric}, with {size}."]
    if not np.isnan(first["seed_share"]):
        share = estimate_text(first, "seed_share")
        said.append(f"The seed accounts for {share} of the variance of single runs.")
    if 0 < first["samples"] < design["samples"]:
        said.append(
            f"Only {first['samples']:,} of the {design['samples']:,} samples have a value in every "
            "run. The others are left out, so this may not hold over the whole ranges."
        )
    if first["samples"] and first["runs"] < results.manifest["runs"]:
        said.append(
            f"This rests on {first['runs']:,} of the {results.manifest['runs']:,} seeds, "
            "because some runs of the others have no value."
        )
    return said
