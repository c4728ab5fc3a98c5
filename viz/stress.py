"""Position agents so that busy links are short, which brings the busiest agents to the centre."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

Points = NDArray[np.float64]
_ROUNDS = 12


def settle(points: Points, links: NDArray[np.int64], hops: Points) -> Points:
    """Move the points by stress majorisation (Gansner et al. 2004), within the unit disc."""
    count = len(points)
    lengths = 0.15 + 1 / (1 + 2 * hops / max(hops.mean(), 1e-9))
    wanted = shortest_path(coo_array((lengths, links.T), (count, count)).tocsr(), directed=False)
    wanted = np.minimum(wanted, wanted[np.isfinite(wanted)].max())
    weights = 1 / (wanted + np.eye(count)) ** 2 - np.eye(count)
    points = points * wanted.mean() / cdist(points, points).mean()
    for _ in range(_ROUNDS):
        pulls = weights * wanted / np.maximum(cdist(points, points), 1e-9)
        pushes = points * pulls.sum(1)[:, None] - pulls @ points
        points = (points + (weights @ points + pushes) / weights.sum(1)[:, None]) / 2
    return _apart(_fill_disc(points))


def busiest_inside(points: Points, work: Points) -> Points:
    """A fast replacement for `settle` in large networks: busier agents move inwards."""
    return _fill_disc(points, 1 / np.sqrt(1 + work / max(work.mean(), 1e-9)))


def _fill_disc(points: Points, shrink: Points | float = 1.0) -> Points:
    """Spread the points evenly over a disc, keeping their directions and order of distance."""
    points = points - points.mean(0)
    radii = np.maximum(np.linalg.norm(points, axis=1), 1e-9)
    even = np.sqrt(((radii * shrink).argsort().argsort() + 0.5) / len(points))
    return np.asarray(points * (even / radii)[:, None])


def _apart(points: Points) -> Points:
    room = 1.75 / np.sqrt(len(points))
    for _ in range(6):
        gaps = np.maximum(cdist(points, points), 1e-9)
        shares = np.maximum(room / gaps - 1, 0) * (1 - np.eye(len(points))) / 2.5
        points = points * (1 + shares.sum(1))[:, None] - shares @ points
    return np.asarray(points / max(1, np.abs(points).max()))
