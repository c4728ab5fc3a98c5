"""The one error that bad input raises, in Python, on the command line and in the page."""

import difflib
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Raised for input that Coordlab refuses. The message names the cause and, if known, the fix.

    It is a `ValueError`. Raise it in your own learner, rule or model to show users a plain message
    in place of a traceback.

    >>> from coordlab.model import CoordinationModel, InputError
    >>> try:
    ...     CoordinationModel(learner="ljall", run_seed=1)
    ... except InputError as error:
    ...     print(error)
    Unknown learner 'ljall'. Did you mean 'ljal'?
    """


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def unknown(
    what: str, name: object, known: Iterable[str], *, always_list: bool = False
) -> InputError:
    """The error for a name that is not known, with a suggestion, or else all known names."""
    names = list(known)
    close = difflib.get_close_matches(str(name)[:100].lower(), names[:2000], n=1)
    listed = ", ".join(names[:50]) + (", ..." if len(names) > 50 else "")
    advice = [f"Did you mean {each!r}?" for each in close]
    if always_list or not close:
        advice.append(f"Choose from: {listed or 'none'}.")
    return InputError(f"Unknown {what} {quoted(name)}. {' '.join(advice)}")


def described(error: BaseException) -> str:
    """An error as one line of text. The error's type comes first, unless it is an InputError."""
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the name of a file, or of a place in it, before any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, as text."""
    first = list(itertools.islice(names, most + 1))
    return ", ".join(first[:most]) + " and more" * (len(first) > most)
