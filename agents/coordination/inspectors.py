"""The panels that show what learners know."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.learner import Learner, Names
from coordlab.agents.method import Sight
from coordlab.agents.panels import Panel, bars, facts, heatmap, left_out, listing, part

MOST_ROWS = 16


def learner(
    agent: Learner, names: Names, temperature: float, told: int | None = None, reward: str = ""
) -> list[Panel]:
    """The panels that all learners share (partners, probabilities, values), and its own panels.

    `told` is the action that the agent must take at the next play, if any. `reward` says how the
    reward that it sees differs from the problem's.
    """
    actions = names.actions[agent.index]
    chooses, partners = Sight.CHOSEN in agent.sees, (names.agents[j] for j in agent.partners)
    about: dict[str, object] = {"Partners" if chooses else "Watches": listing(partners)}
    about |= {"Temperature": temperature} if agent.cools else {}
    about |= {} if told is None else {"Told to play": actions[told]}
    about |= {"Its reward is": reward} if reward else {}
    panels = [facts("", about)]
    with contextlib.suppress(NotImplementedError):  # A learner may choose without values.
        chances = (
            agent.checked_probabilities(temperature) if told is None else np.eye(len(actions))[told]
        )
        panels.append(bars("Chance of each action at the next play", actions, chances))
        panels.append(bars("Expected value of each action", actions, agent.values()))
    own = agent.inspect(names)
    return [panels[0], *own, *panels[1:]] if chooses else panels + own


def q_table(
    agent: Learner,
    names: Names,
    cells: NDArray[np.int16],
    q: Reals,
    visits: Sequence[int],
    frequencies: Sequence[Reals],
) -> list[Panel]:
    """Panels of Q for the partners' most frequent joint actions, and of each one's frequencies."""
    actions, others = names.actions[agent.index], [names.actions[j] for j in agent.partners]
    seen: dict[tuple[int, ...], int] = {}
    rows: dict[tuple[int, ...], Reals] = {}
    for (own, *rest), value, count in zip(cells.tolist(), q, visits, strict=True):
        context = tuple(rest)
        seen[context] = seen.get(context, 0) + count
        rows.setdefault(context, np.full(len(actions), np.nan))[own] = value
    shown = sorted(sorted(seen, key=seen.__getitem__, reverse=True)[:MOST_ROWS])
    labels = [
        " ".join(each[a] for each, a in zip(others, context, strict=True)) or "Q"
        for context in shown
    ]
    title = "Q-table: own action across" + (", partners' actions down" if others else "")
    if len(shown) < len(seen):
        title += f" ({len(shown)} most seen of {len(seen)})"
    size = len(actions) * math.prod(map(len, others))
    whole = f"{size:,}" if size < 10**12 else f"about 10^{round(math.log10(size))}"
    return [
        heatmap(title, labels, actions, [rows[context] for context in shown]),
        facts("", {"Joint actions seen": f"{len(q):,} of {whole}"}),
        *(
            bars(f"How often agent {names.agents[j]} chose each action", names.actions[j], shares)
            for j, shares in zip(agent.partners[:6], frequencies, strict=False)
        ),
        *left_out("Partners' actions", 6, len(frequencies)),
    ]


def interactions(index: int, names: Names, strengths: Reals) -> Panel:
    """A bar chart of the agents whose estimated interaction with agent `index` is strongest."""
    others = [j for j in np.argsort(-strengths, kind="stable") if j != index][:MOST_ROWS]
    labels = [names.agents[j] for j in others]
    title = part("Estimated interaction with agent", len(others), len(strengths) - 1)
    return bars(title, labels, strengths[others])
