"""What one viewer may ask of the server. Python and the command line have no such caps."""

from dataclasses import dataclass

from coordlab.experiments.experiment import Experiment, Setting
from coordlab.experiments.timing import guess_seconds
from coordlab.model import InputError
from coordlab.model.coordination.parameters import GraphLearningParameters, TeamParameters
from coordlab.model.parameters import Parameters
from coordlab.model.problems.pydcop import MAX_WORK

MAX_ADDRESS = 8_000
MAX_TEXT = 50_000
"""Of one parameter, such as the edge list of an uploaded graph."""

_ALWAYS = {
    "steps": 20_000,
    "n_actions": 30,
    "degree": 20,
    "n_resources": 50,
    "max_subtasks": 5,
    "lifetime": 50,
    "history": 10,
    "iterations": 1_000,
    "strangers": 20,
    "trial_plays": 1_000,
    "probes": 100,
}


@dataclass(frozen=True)
class Limits:
    """Seconds are rough guesses of processor time."""

    network_agents: int
    team_agents: int
    cells: int
    step_seconds: float
    run_seconds: float
    band_seconds: float
    sweep_seconds: float
    upload_bytes: int
    upload_work: int
    graph_speed: int
    """The default steps a second of graph learning, where each step is 20,000 plays."""

    def caps(self, kind: type[Parameters]) -> dict[str, int]:
        """The largest value of each parameter that drives the cost."""
        agents = self.team_agents if issubclass(kind, TeamParameters) else self.network_agents
        return {
            k: cap for k, cap in (_ALWAYS | {"n_agents": agents}).items() if k in kind.model_fields
        }

    def check(self, model: str, params: Parameters) -> None:
        """Refuse a model that would tie up the server."""
        for name, cap in self.caps(type(params)).items():
            value = getattr(params, name) + (
                params.events.count("add") if name == "n_agents" else 0
            )
            if value > cap:
                raise _too_large(f"{name} is {value:,}, and may be at most {cap:,} here")
        if (
            isinstance(params, TeamParameters)
            and (params.own_problem.structure if params.own_problem else params.family).cells
            > self.cells
        ):
            raise _too_large(f"its tables hold more than {self.cells:,} numbers")
        setting = Setting("", params)
        seconds = guess_seconds(Experiment(model, [setting], engine="mesa"), setting)
        longest = seconds / params.steps
        if isinstance(params, GraphLearningParameters):
            teams = params.trial_runs + params.final_runs
            longest = seconds * teams / (params.steps * params.trial_runs + params.final_runs)
        if seconds > self.run_seconds or longest > self.step_seconds:
            raise _too_large("this run would take too long")


def _too_large(reason: str) -> InputError:
    return InputError(f"Too large for the dashboard: {reason}. 'coordlab run' has no such cap.")


ALONE = Limits(
    network_agents=500,
    team_agents=200,
    cells=2**20,
    step_seconds=10,
    run_seconds=1200,
    band_seconds=30,
    sweep_seconds=600,
    upload_bytes=5_000_000,
    upload_work=MAX_WORK,
    graph_speed=20,
)
ROOM = Limits(
    network_agents=100,
    team_agents=50,
    cells=2**16,
    step_seconds=0.5,
    run_seconds=30,
    band_seconds=12,
    sweep_seconds=60,
    upload_bytes=300_000,
    upload_work=MAX_WORK // 20,
    graph_speed=5,
)
