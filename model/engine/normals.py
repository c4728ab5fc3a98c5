"""Counter-based normal numbers, for reward tables and noise. Both engines draw them here."""

import numpy as np
from numpy.typing import NDArray

from coordlab.model.core.randomness import GOLDEN, Seeds, keys
from coordlab.model.engine.plan import WIDTH, Reals


def normals(keys: NDArray[np.uint64], count: int, spreads: Reals) -> Reals:
    """At least `count` normal numbers from each key's stream, one row a key.

    The first `count` are cut into equal pieces, one for each column of `spreads`, which holds
    their standard deviations in a row for each key or in one for all.
    """
    from coordlab.model.engine.normal_kernel import fill  # Numba is slow to load.

    out = np.empty((len(keys), count + -count % (2 * WIDTH)))
    fill(keys, np.arange(WIDTH, dtype=np.uint64), spreads, count // spreads.shape[1], out)
    return out


def noise(seeds: Seeds, plays: int, deviation: float, first: int = 0) -> Reals:
    """The noise on each run's observed reward, at `plays` plays from number `first` on."""
    if not deviation:
        return np.zeros((len(seeds), plays))
    skipped = first % (2 * WIDTH)  # Numbers are made two rows at a time.
    moved = keys(seeds, "noise") + np.uint64((first - skipped) * GOLDEN % 2**64)
    numbers = normals(moved, skipped + plays, np.full((1, 1), float(deviation)))
    return numbers[:, skipped : skipped + plays]
