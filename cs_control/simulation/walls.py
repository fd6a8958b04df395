"""A map's occupied cells as few boxes."""

import numpy as np


def rectangles(occupied: np.ndarray) -> np.ndarray:
    """Rows of (first column, first row, end column, end row) that cover exactly the true cells."""
    edges = np.diff(occupied.astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    if not len(rows):
        return np.zeros((0, 4), int)
    runs = np.column_stack([starts, ends, rows])[np.lexsort((rows, ends, starts))]
    # A run directly above an equal one extends its box.
    first = np.flatnonzero(np.append(True, (np.diff(runs, axis=0) != (0, 0, 1)).any(axis=1)))
    last = np.append(first[1:], len(runs)) - 1
    return np.column_stack([runs[first, 0], runs[first, 2], runs[first, 1], runs[last, 2] + 1])
