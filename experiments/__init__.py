"""Many runs: replicates, sweeps, stored results, statistics and the papers' tables."""

from coordlab.experiments.execute import run_experiment
from coordlab.experiments.experiment import Experiment
from coordlab.experiments.results import Results
from coordlab.experiments.solve import Solution, solve
from coordlab.experiments.sweeps import load_sweep, sweep
from coordlab.experiments.writing import Interrupted

__all__ = [
    "Experiment",
    "Interrupted",
    "Results",
    "Solution",
    "load_sweep",
    "run_experiment",
    "solve",
    "sweep",
]
