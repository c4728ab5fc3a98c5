"""Any coordination problem as a PettingZoo environment. This needs the extra `pettingzoo`."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from coordlab.agents.errors import InputError, quoted, unknown
from coordlab.model.coordination.model import CoordinationModel
from coordlab.model.coordination.scenarios import CoordinationScenario
from coordlab.model.core.parameters import checked_seed
from coordlab.model.core.randomness import fresh_seed, key
from coordlab.model.problems.game import Game

ByAgent = dict[str, Any]


class CoordinationEnv(ParallelEnv):
    """The coordination model's game as a PettingZoo environment. An episode is `steps` plays.

    An observation is an array with an entry for each agent. It holds the last action of the
    observer and of each agent that the observer watches. For any other agent, the entry is that
    agent's number of actions, which stands for "unseen".

    Every agent gets the team's reward, which for a problem of costs is minus the cost. An agent's
    `info` holds the `mean` reward without noise, and the `group_rewards` of its own groups.
    """

    metadata = {"name": "coordlab_coordination_v0", "render_modes": ["ansi", "human"]}

    def __init__(
        self, scenario: CoordinationScenario, run_seed: int | None, render_mode: str | None = None
    ) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self._run_seed, first = run_seed, fresh_seed() if run_seed is None else run_seed
        keeps_size = scenario.on_topology or scenario.problem_function
        self._source = scenario if keeps_size else scenario.for_run(first)
        self.setup = scenario = self._source.for_run(first)
        self._joint = self._sizes = np.array(scenario.structure.sizes, np.int64)
        agent_ids = scenario.agent_ids()
        self.possible_agents = [agent_ids.label(agent) for agent in agent_ids.ids]
        self.agents: list[str] = []
        self.action_spaces = dict(
            zip(self.possible_agents, map(Discrete, self._sizes), strict=True)
        )
        # SuperSuit's wrappers take no MultiDiscrete, and some need one bound for all entries.
        self.state_space = Box(0, self._sizes.max(), self._sizes.shape, np.int64)
        self.observation_spaces = {a: copy.copy(self.state_space) for a in self.possible_agents}
        self._start(first)

    def _start(self, seed: int) -> None:
        world = seed if self._run_seed is None else self._run_seed
        scenario = self._source.for_run(world)
        if (scenario.structure.sizes, scenario.labels) != (
            self.setup.structure.sizes,
            self.setup.labels,
        ):
            raise InputError(
                "An environment's agents and actions cannot change, but this seed's problem has "
                "others. Make an environment for each problem, with run_seed."
            )
        self.setup, problem = scenario, scenario.draw_problem(world)
        self.game = Game(problem, self.setup.params.noise, seed, by_group=True)
        self.np_random = np.random.default_rng(key(seed, "wrappers"))  # SuperSuit draws from it.
        self._visible = np.eye(len(self._sizes), dtype=bool)
        for index, partners in enumerate(self.setup.draw_graph(world)):
            self._visible[index, list(partners)] = True

    def action_space(self, agent: str) -> Discrete:
        """Return the space of the agent's actions, which are numbered from 0."""
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> Box:
        """Return the space of the agent's observations: arrays with one entry for each agent."""
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Start an episode, and return the observations and infos, each as a dict by agent.

        A `seed` decides the noise and the random rewards. If the environment has no `run_seed`, it
        also draws the problem and the graph, as a model with that `run_seed` would. Gem mining
        keeps its first problem, because the agents and actions must not change. Without a seed, the
        problem stays the same. `options` is ignored.
        """
        if seed is not None:
            self._start(checked_seed(seed))
        self.agents, self._plays, self._joint = list(self.possible_agents), 0, self._sizes
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Make one play, given a dict from each agent to its action.

        Returns the observations, rewards, terminations, truncations and infos, each as a dict by
        agent. The episode is truncated after its last play.
        """
        if not (self.agents or actions):  # SuperSuit's black_death finds the end in this way.
            return {}, {}, {}, {}, {}
        if not self.agents:
            raise InputError("No episode is running. Call reset().")
        if not isinstance(actions, Mapping):
            raise InputError(f"step takes a dict from agent to action, not {quoted(actions)}.")
        for agent in self.agents:
            if not self.action_spaces[agent].contains(actions.get(agent)):
                raise InputError(f"{quoted(actions.get(agent))} is no action of agent {agent}.")
        agents, joint = self.agents, [int(actions[agent]) for agent in self.agents]
        outcome = self.game.play(joint)
        infos: ByAgent = {agent: {"mean": outcome.mean, "group_rewards": []} for agent in agents}
        for group, reward in zip(self.game.groups, outcome.group_rewards.tolist(), strict=True):
            for index in group:
                infos[agents[index]]["group_rewards"].append(reward)
        self._plays, self._joint = self._plays + 1, np.array(joint, np.int64)
        if self.render_mode == "human":
            self.render()
        over = self._plays >= self.setup.params.steps
        self.agents = [] if over else agents
        rewards, ended, cut = (dict.fromkeys(agents, x) for x in (outcome.reward, False, over))
        return self._observations(), rewards, ended, cut, infos

    def state(self) -> NDArray[np.int64]:
        """Return every agent's last action. Before the first play, all are "unseen"."""
        return self._joint.copy()

    def render(self) -> str | None:
        """Give the last actions as a line of text: "ansi" returns it, and "human" prints it."""
        actions = np.where(self._joint < self._sizes, self._joint.astype(str), "-")
        line = ", ".join(map("{}: {}".format, self.possible_agents, actions))
        if self.render_mode == "human":
            print(line)
        return line if self.render_mode == "ansi" else None

    def _observations(self) -> ByAgent:
        seen = np.where(self._visible, self._joint, self._sizes)
        return dict(zip(self.possible_agents, seen, strict=True))


def parallel_env(
    *, run_seed: int | None = None, render_mode: str | None = None, **parameters: Any
) -> CoordinationEnv:
    """Return a coordination problem as a PettingZoo `ParallelEnv`, for learners of your own.

    `parameters` are those of the coordination model, such as `problem`, `graph`, `noise` and
    `steps`. A learner, its options, the temperature, the cooling and events raise InputError.
    `run_seed` fixes the problem and the graph for all episodes. See `reset` for other seeds.
    `render_mode` is None, "ansi" or "human": see `render`.

    >>> from coordlab.model.environment import parallel_env
    >>> env = parallel_env(problem="climbing", run_seed=1)
    >>> observations, infos = env.reset()
    >>> observations, rewards, *_ = env.step({"1": 0, "2": 0})
    >>> rewards
    {'1': 11.0, '2': 11.0}
    """
    scenario = CoordinationModel.prepare(parameters)
    for name in "learner", "temperature", "cooling", "events", *scenario.options("learner"):
        if name in parameters:
            raise InputError(
                f"An environment has no learners and no events, so it does not use {name}."
            )
    seed = None if run_seed is None else checked_seed(run_seed)
    return CoordinationEnv(scenario, seed, render_mode)
