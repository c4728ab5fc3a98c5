"""A team of learners and its loop: talk, act, learn. Coordination and the workshop share it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mesa

from coordlab.agents.coordination.learner import Briefing, Learner, Observation
from coordlab.agents.errors import quoted
from coordlab.agents.method import Sight
from coordlab.model.coordination.channel import Channel, Play

_MOST_ROUNDS = 10**6


class Team:
    """The learners, whom each may watch, and the plays so far."""

    def __init__(
        self,
        model: mesa.Model,
        kind: type[Learner],
        briefing: Briefing,
        channel: Channel,
        past: Iterable[Play] = (),
    ) -> None:
        self.learners, self.channel, self.plays = kind.team(model, briefing), channel, list(past)
        self.graph: list[tuple[int, ...]] = [()] * len(self.learners)
        """By index, the partners that each learner may watch."""
        self.chooses, self._replies = Sight.CHOSEN in kind.sees, kind.replies
        self.rewired: set[int] = set()
        """The learners that have chosen other partners. The model empties it."""

    def give(self, learner: Learner, partners: Iterable[int], since: int = 0) -> None:
        """Give a learner other partners. It forgets all, and learns again from play `since` on."""
        self.graph[learner.index] = given = tuple(partners)
        past = (k for k, play in enumerate(self.plays) if k >= since and _took_part(learner, play))
        learner.watch(given, (self._shown(learner, play, again=True) for play in past))

    def talk(self) -> None:
        """Pass the messages that come before a play. In each round all send, then all receive."""
        learners, play = self.learners, len(self.plays)
        for _ in range(learners[0].rounds):
            self.channel.send(self._sent(learners), play)
            post = self.channel.deliver(play) or {}
            for learner in learners:
                learner.receive(post.get(learner.index, {}))
        if self._replies:
            self._converse(play)

    def _converse(self, play: int) -> None:
        """All may send, and then whoever has just received something, until no message is left."""
        speakers = self.learners
        for _ in range(_MOST_ROUNDS):
            if sent := self._sent(speakers):
                self.channel.send(sent, play)
            post = self.channel.deliver(play)
            waiting = {each.index: each for each in speakers if each.is_waiting()}
            if post is None and not waiting:
                return
            for index, messages in post.items() if post else ():
                waiting[index] = self.learners[index]
                waiting[index].receive(messages)
            speakers = list(waiting.values())
        raise self.learners[0].fault(f"the team still talks after {_MOST_ROUNDS:,} rounds")

    def _sent(self, speakers: Sequence[Learner]) -> dict[int, Mapping[int, Any]]:
        sent = {}
        for learner in speakers:
            if messages := learner.send():
                self._check_reach(learner, messages, "write")
                sent[learner.index] = messages
        return sent

    def _check_reach(self, learner: Learner, others: Iterable[int], verb: str) -> None:
        allowed = range(len(self.learners)) if self.chooses else set(self.graph[learner.index])
        for other in others:
            if other not in allowed or other == learner.index:
                whom = "other agents, by index" if self.chooses else "its partners"
                raise learner.fault(f"it can {verb} only to {whom}, not to {quoted(other)}")

    def act(self, temperature: float, draws: Sequence[float]) -> list[int]:
        """Each learner's action. `draws` has a uniform random number for each."""
        return [each.act(temperature, draws[each.index]) for each in self.learners]

    def learn(self, play: Play) -> None:
        """Show a play to the learners, and keep it."""
        number, everyone = len(self.plays), None not in play.actions
        self.plays.append(play)
        for learner in self.learners:
            if everyone or _took_part(learner, play):
                learner.observe(self._shown(learner, number))
        for learner in self.learners if self.chooses else ():
            self._follow(learner)

    def _shown(self, learner: Learner, play: int, again: bool = False) -> Observation:
        if learner.partners is not self.graph[learner.index]:
            self._follow(learner)
        return self.channel.show(learner, self.plays, play, again)

    def _follow(self, learner: Learner) -> None:
        """Check the partners that a learner has set itself. If it may choose, they are its own."""
        allowed = self.graph[learner.index]
        if not self.chooses:
            if not set(allowed).issuperset(learner.partners):
                raise learner.fault(
                    "it added to self.partners, but the graph decides whom it watches"
                )
        elif learner.partners != allowed:
            self._check_reach(learner, learner.partners, "link")
            self.graph[learner.index] = tuple(learner.partners)
            self.rewired.add(learner.index)


def _took_part(learner: Learner, play: Play) -> bool:
    """Whether the learner and all its partners acted in a play."""
    return all(play.actions[j] is not None for j in (learner.index, *learner.partners))
