"""Viewers who share a host take turns at stepping, and their clicks wait for no turn."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

from coordlab.viz.dashboard.lab import Message
from coordlab.viz.dashboard.session import Session

_LONGEST_TURN = 0.5  # Seconds. Then the queue moves on, so that a stuck plugin stops nobody else.


class Turns:
    """One viewer's requests. They have one place in their host's queue at most.

    A click that only looks keeps that place. Any other gives it up, since steps that were asked
    for before the click must not be made after it. The result for the place is then null.
    """

    def __init__(self, session: Session, send: Callable[[str], None]) -> None:
        self._session, self._send = session, send
        self._busy = threading.Lock()
        self._place: Future[Future[str]] | None = None
        self._stepper = ThreadPoolExecutor(1)
        self._sender = ThreadPoolExecutor(1)  # Not the host's thread: a slow phone can block it.

    def receive(self, request: Message) -> None:
        """Answer a click now, or queue for steps."""
        if request["name"] != "inspect":
            self.leave_queue()
        if request["name"] == "frames":
            self._place = self._session.host.queue.submit(self._take_turn, request)
            self._sender.submit(self._send_when_done, request, self._place)
        else:
            self._send(self._answer(request))

    def close(self) -> None:
        """Make no more steps."""
        self.leave_queue(_LONGEST_TURN)
        self._stepper.shutdown(wait=False)
        self._sender.shutdown(wait=False)

    def _take_turn(self, request: Message) -> Future[str]:
        steps = self._stepper.submit(self._answer, request)
        wait([steps], _LONGEST_TURN)
        return steps

    def leave_queue(self, timeout: float | None = None) -> None:
        """Take back the steps that wait for a turn, or wait for those that have begun."""
        if self._place and not self._place.cancel():
            wait([self._place.result()], timeout)

    def _answer(self, request: Message) -> str:
        with self._busy:
            return self._session.answer(request)

    def _send_when_done(self, request: Message, place: Future[Future[str]]) -> None:
        try:
            self._send(place.result().result())
        except CancelledError:
            self._send(json.dumps({"id": request["id"], "result": None}))
