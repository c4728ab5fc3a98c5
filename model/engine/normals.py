"""Counter-based normal numbers, for reward tables and noise. Both engines draw them here."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

from coordlab.model.engine.lanes import WIDTH, load, spread, store
from coordlab.model.engine.maths import SOURCE_DIGEST, normal_pair, uniform
from coordlab.model.engine.plan import Reals
from coordlab.model.randomness import GOLDEN, Seeds, keys


def _compile(digest: str) -> Callable[..., None]:
    @njit(cache=True, nogil=True, _nrt=False, error_model="numpy")
    def fill(
        keys: NDArray[np.uint64], lanes: NDArray[np.uint64], spreads: Reals, length: int, out: Reals
    ) -> None:
        _ = digest
        for run in range(len(keys)):
            key, numbers = spread(keys[run]), out[run]
            for row in range(0, len(numbers) // WIDTH, 2):
                counters = load(lanes, 0) + row * WIDTH
                pair = normal_pair(uniform(key, counters), uniform(key, counters + WIDTH))
                store(numbers, row, pair[0])
                store(numbers, row + 1, pair[1])
            for piece, factor in enumerate(spreads[run % len(spreads)]):
                for k in range(piece * length, (piece + 1) * length):
                    numbers[np.uint64(k)] *= factor

    return fill  # type: ignore[no-any-return]


_fill = _compile(SOURCE_DIGEST)


def normals(keys: NDArray[np.uint64], count: int, spreads: Reals) -> Reals:
    """At least `count` normal numbers from each key's stream, one row a key.

    The first `count` are cut into equal pieces, one for each column of `spreads`, which holds
    their standard deviations in a row for each key or in one for all.
    """
    out = np.empty((len(keys), count + -count % (2 * WIDTH)))
    _fill(keys, np.arange(WIDTH, dtype=np.uint64), spreads, count // spreads.shape[1], out)
    return out


def noise(seeds: Seeds, plays: int, deviation: float, first: int = 0) -> Reals:
    """The noise on each run's observed reward, at `plays` plays from number `first` on."""
    skipped = first % (2 * WIDTH)  # Numbers are made two rows at a time.
    moved = keys(seeds, "noise") + np.uint64((first - skipped) * GOLDEN % 2**64)
    numbers = normals(moved, skipped + plays, np.full((1, 1), float(deviation)))
    return numbers[:, skipped : skipped + plays]
