"""Grid look-ups inside an expression. The arrays are run-time data and never recompile."""

import casadi as ca
import numpy as np

from cs_control.kernels.ir import Block, Value

# A placeholder that the emitter turns into a load. Its body only declares a dependence on every
# index; marking it non-differentiable instead makes CasADi's Jacobians silently wrong.
_indices = ca.SX.sym("indices", 4)
CELL = ca.Function("grid_cell", [_indices], [ca.exp(ca.sum1(_indices))], {"never_inline": True})


def bilinear(slot: int, layer: ca.SX | float, row: ca.SX, column: ca.SX) -> ca.SX:
    """Interpolate between cell centres, which lie at whole indices. Edges extend outward."""
    top, left = ca.floor(row), ca.floor(column)

    def along_row(index: ca.SX) -> ca.SX:
        first, second = (CELL(ca.vertcat(ca.SX(slot), ca.SX(layer), index, j)) for j in (left, left + 1))
        return first + (column - left) * (second - first)

    upper = along_row(top)
    return upper + (row - top) * (along_row(top + 1) - upper)


class GridTable:
    """What a kernel reads its grids through: one row of address, layers, rows, columns a slot."""

    def __init__(self, slots: int) -> None:
        self.rows = np.zeros((slots, 4), np.int64)
        self._alive: dict[int, np.ndarray] = {}
        for slot in range(slots):
            self[slot] = np.zeros((1, 1))

    def __setitem__(self, slot: int, values: np.ndarray) -> None:
        """Use `values`, of shape (rows, columns) or (layers, rows, columns)."""
        if values.ndim not in (2, 3) or not 0 < values.size < 2**31:
            raise ValueError(f"a grid needs 2 or 3 axes and under 2^31 cells, not shape {values.shape}")
        array = np.ascontiguousarray(values, np.float32).reshape(-1, *values.shape[-2:])
        self.rows[slot] = array.ctypes.data, *array.shape
        self._alive[slot] = array


def emit_load(block: Block, slot: int, layer: Value, row: Value, column: Value) -> Value:
    """The IR for one cell of a `GridTable` passed as `%grids`."""

    def entry(offset: int, kind: str) -> str:
        address = block.assign(f"getelementptr i64, ptr %grids, i64 {4 * slot + offset}")
        return block.assign(f"load {kind}, ptr {address}")

    flat = "zeroinitializer"
    for axis, index in enumerate((layer, row, column), start=1):
        size = block.assign(f"trunc i64 {entry(axis, 'i64')} to i32")
        last = block.assign(f"sitofp i32 {size} to {block.scalar}")
        highest = Value(block, block.broadcast(block.scalar, last)) - 1.0
        # Ordered comparisons send NaN to cell 0, so no input can read outside the array.
        index = block.select(block.compare("ogt", index, 0.0), index, 0.0)
        index = block.select(block.compare("olt", index, highest), index, highest)
        scaled = block.integer_op("mul", flat, block.broadcast("i32", size))
        flat = block.integer_op("add", scaled, block.to_integer(index))

    base = entry(0, "ptr")
    floats = block.vector("float")
    cells = "poison"
    for lane in range(block.lanes):
        offset = block.assign(f"extractelement {block.integer} {flat}, i32 {lane}")
        address = block.assign(f"getelementptr float, ptr {base}, i32 {offset}")
        cell = block.assign(f"load float, ptr {address}")
        cells = block.assign(f"insertelement {floats} {cells}, float {cell}, i32 {lane}")
    return Value(block, cells) if block.single else block.value(f"fpext {floats} {cells} to {block.real}")
