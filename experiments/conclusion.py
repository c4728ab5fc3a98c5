"""What an experiment shows, in a few sentences."""

import math

from coordlab.experiments.results import Results
from coordlab.experiments.statistics import shown

_MOST_SENTENCES = 12


def conclusion(results: Results) -> list[str]:
    """For the headline metric, how each setting stands to its baseline."""
    metric = results.manifest["metric"]
    compared = [row for row in results.summary.to_dict("records") if row["baseline"]]
    sentences = []
    for row in compared[:_MOST_SENTENCES]:
        gap, half = row[f"{metric}_diff"], row[f"{metric}_diff_ci95"]
        if math.isnan(half):
            verdict = "cannot be compared, for lack of runs, with"
        elif abs(gap) > half:
            verdict = f"has {'higher' if gap > 0 else 'lower'} {metric} than"
        else:
            verdict = f"cannot be told apart, in {metric}, from"
        sentences.append(
            f"[{row['setting']}] {verdict} [{row['baseline']}]: {shown(gap, half, '+')}."
        )
    if len(compared) > _MOST_SENTENCES:
        sentences.append(f"The summary holds {len(compared) - _MOST_SENTENCES} more comparisons.")
    if len(compared) > 3:
        sentences.append(
            f"Each of the {len(compared)} intervals is at 95%: about 1 in 20 misses by chance."
        )
    return sentences
