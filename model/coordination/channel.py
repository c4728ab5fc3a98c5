"""The channel: all that one learner finds out about another passes through here.

It counts the numbers that it carries, and can lose or delay them.
"""

import copy
import math
from collections import defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from coordlab.agents.coordination.learner import Learner, Observation
from coordlab.agents.method import Sight
from coordlab.model.core.randomness import key, stream, uniform

WATCHING = Sight.PARTNERS | Sight.NEIGHBOURS | Sight.EVERYONE
"""With any of these, a learner is shown its partners' actions."""
_SINGLE = float, int, str, np.generic, Enum, Learner
Post = dict[int, dict[int, Any]]
"""One round's messages, by receiver and then by sender."""


class Play(NamedTuple):
    """What happened in one play, on the scale that the learners see."""

    actions: Sequence[Any]
    """Each agent's action by its index, or None for an agent that took no part."""
    reward: float
    group_rewards: Sequence[float] = ()


def numbers_in(message: Any, within: tuple[int, ...] = ()) -> int:
    """How many numbers a message holds. A word or an agent is one, and a dictionary's keys none.

    `within` has the ids of the objects around it, since a message may refer to itself.
    """
    if isinstance(message, np.ndarray):
        return message.size
    if isinstance(message, _SINGLE) or id(message) in within:
        return 1
    within = *within, id(message)
    if isinstance(message, dict | Mapping):
        message = message.values()
    elif not isinstance(message, tuple | Collection):
        fields = getattr(message, "__dict__", None)
        return 0 if message is None else max(1, numbers_in(fields, within))
    return sum([numbers_in(each, within) for each in message])


class Channel:
    """Shows each learner its part of a play, and carries the learners' messages.

    Each message and each watched action is lost with the chance `loss`, or else arrives `delay`
    plays late. The rewards come from the game and not from an agent, so they always arrive.
    """

    def __init__(self, sees: Sight, loss: float = 0.0, delay: int = 0, run_seed: int = 0) -> None:
        self.loss, self.delay = loss, delay
        self._random, self._watching = stream(run_seed, "messages"), key(run_seed, "watching")
        self.messages = 0
        """How many numbers have been sent, whether or not they arrived."""
        self._shows_reward = Sight.TEAM_REWARD in sees
        self._shows_actions = bool(sees & WATCHING)
        self._under_way: defaultdict[int, deque[Post]] = defaultdict(deque)
        self._heard: defaultdict[int, dict[int, int]] = defaultdict(dict)

    def show(self, learner: Learner, plays: Sequence[Play], play: int, again: bool) -> Observation:
        """The part of play number `play` that a learner may see. To see it `again` is free."""
        actions, reward, parts = plays[play]
        watched = learner.partners if self._shows_actions else ()
        self.messages += 0 if again else len(watched)
        if self.loss or self.delay:
            others = self._last_heard(learner.index, watched, plays, play - self.delay)
        else:
            others = tuple(map(actions.__getitem__, watched))
        return Observation(
            actions[learner.index],
            others,
            reward if self._shows_reward else math.nan,
            tuple([parts[group.number] for group in learner.groups]) if parts else (),
        )

    def _last_heard(
        self, index: int, watched: Sequence[int], plays: Sequence[Play], play: int
    ) -> tuple[int, ...]:
        """The last action that has arrived from each watched agent, or else its first action.

        The play and the two agents decide whether an action is lost. So a replay loses what would
        have been lost the first time, and has no effect on later losses.
        """
        heard, agents = self._heard[index], len(plays[0].actions)
        if play <= 0:
            heard.clear()
        for j in watched if play >= 0 else ():
            if uniform(self._watching, (play * agents + index) * agents + j) >= self.loss:
                heard[j] = plays[play].actions[j]
        return tuple([heard.get(j, 0) for j in watched])

    def send(self, sent: Mapping[int, Mapping[int, Any]], play: int) -> None:
        """Take one round's messages, by sender and then by receiver."""
        post: Post = defaultdict(dict)
        for sender, messages in sent.items():
            last, size = None, 0
            for receiver, message in messages.items():
                if message is not last:  # Agents often tell all their partners the same.
                    last, size = message, numbers_in(message)
                self.messages += size
                if not (self.loss and self._random.random() < self.loss):
                    post[receiver][sender] = message
        # The sender could change a message while it is under way.
        self._under_way[play + self.delay].append(copy.deepcopy(post) if self.delay else post)

    def clear(self) -> None:
        """Drop the messages that are under way."""
        self._under_way.clear()

    def deliver(self, play: int) -> Post | None:
        """The next round of messages that is due before this play, or None if there is no more."""
        if not (due := self._under_way.get(play)):
            return None
        if len(due) == 1:
            del self._under_way[play]
        return due.popleft()
