"""Progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from coordlab.experiments.running.timing import Pace
from coordlab.model.core import progress

_QUIET_SECONDS = 2.0


class Bar:
    """Shows the share that is done and the time left, once the work has lasted `delay` seconds."""

    def __init__(self, title: str, delay: float = _QUIET_SECONDS) -> None:
        self.pace = Pace()
        self.line = tqdm(
            desc=title,
            total=1.0,
            bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far{postfix}",
            mininterval=0.2 if sys.stderr.isatty() else 5.0,
            miniters=0,
            delay=delay,
        )
        self._estimated = 0.0

    def __call__(self, share: float) -> None:
        share = min(1.0, max(share, self.line.n))
        self.pace.note(share)
        if share and self.pace.elapsed > self._estimated + 0.2:
            self._estimated = self.pace.elapsed
            left = tqdm.format_interval(max(0, self.pace.total(share) - self.pace.elapsed))
            self.line.set_postfix_str(f"about {left} left", refresh=False)
        self.line.update(share - self.line.n)

    def close(self, finished: bool) -> None:
        """Leave the last state on the screen."""
        if finished:
            self.line.n, self.line.postfix = 1.0, None
        self.line.close()


@contextmanager
def bar(title: str, delay: float = _QUIET_SECONDS) -> Iterator[Bar]:
    """A bar for as long as the context lasts."""
    shown, finished = Bar(title, delay), False
    try:
        yield shown
        finished = True
    finally:
        shown.close(finished)


@contextmanager
def counting_runs(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar for an experiment. Yields a function to call with the runs done and the total.

    The bar appears at the first call.
    """
    with ExitStack() as stack:
        shown: list[Bar] = []

        def count(done: int, total: int) -> None:
            text = f"{title}, {done:,}/{total:,} runs"
            shown[:] = shown or [stack.enter_context(bar(text, delay=0))]
            shown[0].line.set_description_str(text, refresh=False)

        stack.enter_context(progress.listening(lambda share: shown[0](share)))
        yield count
