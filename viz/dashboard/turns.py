"""Viewers who share a host take turns at stepping their models. Clicks skip the queue."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

from coordlab.viz.dashboard.lab import Message
from coordlab.viz.dashboard.session import Session

# In seconds. After this the next viewer's turn begins, so that a stuck plugin blocks nobody else.
_LONGEST_TURN = 0.5


class Turns:
    """One viewer's requests. At most one of them waits in the host's queue at a time.

    A click that only inspects leaves the waiting request in the queue. Any other request cancels
    it, since steps that were asked for before a click must not be made after that click. The
    cancelled request is answered with null.
    """

    def __init__(self, session: Session, send: Callable[[str], None]) -> None:
        self._session, self._send = session, send
        self._busy = threading.Lock()
        self._place: Future[Future[str]] | None = None
        self._stepper = ThreadPoolExecutor(1)
        # Send from a separate thread, so that a slow connection cannot block the host's queue.
        self._sender = ThreadPoolExecutor(1)

    def receive(self, request: Message) -> None:
        """Queue a request for frames, and answer any other request at once."""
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
        """Cancel the queued request, or wait for it to finish if it has begun."""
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
