"""An adjacency matrix in the Matrix Market format."""

import io
import re

from coordlab.agents.errors import InputError
from coordlab.model.formats.edge_table import Read, matrix_edges, numbered_nodes
from coordlab.model.formats.spreadsheet import MAX_CELLS

BANNER = re.compile(r"\s*%%?MatrixMarket")
"""Some collections write it with one percent sign."""


def read_matrix_market(text: str) -> Read:
    """A symmetric matrix has edges that run both ways."""
    from scipy.io import mminfo, mmread  # It is slow to load.
    from scipy.sparse import coo_array

    banner = BANNER.match(text)
    text = f"%%MatrixMarket{text[banner.end() :]}\n" if banner else text
    # SciPy stops at a comma, and at an integer's point. So 0,5 or 0.5 would be no edge.
    if re.search(r"(?m)^[^%,\n]*,", text):
        raise InputError("Matrix Market has no commas. Use spaces, and a decimal point.")
    content = re.sub(r"^(.*) integer ", r"\1 real ", text).encode()
    try:
        rows, columns, entries, *_ = mminfo(io.BytesIO(content))
        if rows != columns:
            raise InputError(f"an adjacency matrix must be square, not {rows} by {columns}.")
        if entries > MAX_CELLS:
            raise InputError(f"the matrix has more than {MAX_CELLS:,} cells.")
        nodes = numbered_nodes(rows)
        matrix = coo_array(mmread(io.BytesIO(content))) if rows else coo_array((1, 1))
    except InputError:
        raise
    except (OverflowError, RuntimeError, ValueError) as error:
        raise InputError(f"this is not valid Matrix Market: {str(error)[:200]}") from None
    cells = zip(matrix.row + 1, matrix.col + 1, matrix.data, strict=True)
    return nodes, matrix_edges(list(nodes), {(str(a), str(b)): str(x) for a, b, x in cells if x})
