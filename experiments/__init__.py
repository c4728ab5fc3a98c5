"""Many runs: replicates, sweeps, stored results, statistics and the papers' tables."""

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.running.execute import run_experiment
from coordlab.experiments.solve import Solution, solve
from coordlab.experiments.storage.results import Results
from coordlab.experiments.storage.writing import Interrupted
from coordlab.experiments.sweeps import load_sweep, sweep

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
