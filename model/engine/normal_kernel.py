"""The compiled loop behind `normals.py`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.compiled import cached_jit
from coordlab.model.engine.lanes import load, spread, store
from coordlab.model.engine.maths import SOURCE_DIGEST, normal_pair, uniform
from coordlab.model.engine.plan import WIDTH, Reals


def _compile(digest: str) -> Callable[..., None]:
    @partial(cached_jit, nogil=True, _nrt=False, error_model="numpy")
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


fill = _compile(SOURCE_DIGEST)
