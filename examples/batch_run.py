"""Compare three coordination graphs with `mesa.batch_run`, on paired seeds and two processes.

Run it with `python examples/batch_run.py`. It writes `batch_run.png` in the current folder.
"""

import mesa
import pandas as pd
from matplotlib.figure import Figure

from coordlab.model import CoordinationModel

GRAPHS = ["independent", "matched", "complete"]


def main() -> None:
    """Run the batch, print the means and plot them."""
    rows = mesa.batch_run(
        CoordinationModel,
        # Sweep `run_seed`, not `rng` or `seed`: newer versions of Mesa overwrite those two.
        parameters={"graph": GRAPHS, "run_seed": range(40)},
        number_processes=2,
        max_steps=200,
        display_progress=False,
    )
    rewards = pd.DataFrame(rows).pivot(index="run_seed", columns="graph", values="reward")
    gains = rewards[GRAPHS[1:]].sub(rewards["independent"], axis=0)
    # 2.02 is Student's t for a 95% interval with 39 degrees of freedom.
    summary = pd.DataFrame({"gain": gains.mean(), "ci95": 2.02 * gains.sem()})
    print(summary.round(2))

    figure = Figure((6, 4), layout="constrained")
    axes = figure.subplots()
    axes.bar(summary.index, summary["gain"], yerr=summary["ci95"], capsize=6)
    axes.set(xlabel="Coordination graph", ylabel="Reward over independent learners (40 seeds)")
    figure.savefig("batch_run.png")


if __name__ == "__main__":
    main()
