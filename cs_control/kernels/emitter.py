"""Translation of a CasADi `SX` function's instruction list into LLVM IR."""

from collections.abc import Callable, Collection, Iterable
from itertools import repeat

import casadi as ca
from numpy.typing import DTypeLike

from cs_control.errors import InputError
from cs_control.kernels import polynomials
from cs_control.kernels.grids import PATCH, emit_patch
from cs_control.kernels.ir import Block, Value

SYMBOL = "kernel"

_OPERATION_NAMES = {getattr(ca, name): name[3:].lower() for name in dir(ca) if name.startswith("OP_")}
_INTRINSICS = {"fmin": "minnum", "fmax": "maxnum"} | {n: n for n in ("sqrt", "fabs", "floor", "ceil", "copysign")}
_COMPARISONS = {"lt": "olt", "le": "ole", "eq": "oeq", "ne": "une"}
_LIBM = {
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("exp", "expm1", "log", "log1p", "pow", "erf", "fmod", "remainder", "hypot"),
}


def _when(condition: Value, yes: Value | float, no: Value | float) -> Value:
    return condition.block.select(condition.block.compare("une", condition, 0.0), yes, no)


def _sign(x: Value) -> Value:
    block = x.block
    return block.select(block.compare("one", x, 0.0), block.intrinsic("copysign", 1.0, x), x)


_COMPOSED: dict[str, Callable[..., Value]] = {
    "assign": lambda x: x,
    "add": Value.__add__,
    "sub": Value.__sub__,
    "mul": Value.__mul__,
    "div": Value.__truediv__,
    "neg": Value.__neg__,
    "sq": lambda x: x * x,
    "twice": lambda x: x + x,
    "inv": lambda x: x.block.lift(1.0) / x,
    "constpow": lambda x, power: x.block.libm("pow", x, power),
    "sign": _sign,
    "not": lambda x: _when(x, 0.0, 1.0),
    "and": lambda x, y: _when(x, _when(y, 1.0, 0.0), 0.0),
    "or": lambda x, y: _when(x, 1.0, _when(y, 1.0, 0.0)),
    "if_else_zero": lambda condition, x: _when(condition, x, 0.0),
}


def _operation(block: Block, name: str, operands: list[Value]) -> Value:
    if name in _COMPOSED:
        return _COMPOSED[name](*operands)
    if name in _INTRINSICS:
        return block.intrinsic(_INTRINSICS[name], *operands)
    if name in _COMPARISONS:
        return block.select(block.compare(_COMPARISONS[name], *operands), 1.0, 0.0)
    if name in (polynomials.FUNCTIONS if block.single else polynomials.EXACT_IN_FLOAT64):
        return polynomials.FUNCTIONS[name](*operands)
    if name in _LIBM:
        return block.libm(name, *operands)
    raise InputError(f"CasADi's {name!r} cannot be compiled into a kernel")


def _call(block: Block, call: ca.SX, operands: list[Value]) -> Iterable[Value]:
    name = call.which_function().name()
    if name == PATCH.name():
        return emit_patch(block, int(call.dep(0)), *operands[1:])
    if name.endswith(f"_{PATCH.name()}"):
        return repeat(block.lift(0.0))  # A derivative: a cell is constant in its indices.
    raise InputError(f"the call to {name!r} cannot be compiled; let CasADi inline that function")


def emit(function: ca.Function, lanes: int, dtype: DTypeLike, uniform: Collection[int], pitch: int) -> str:
    """IR for `void kernel(grids, inputs..., outputs...)`; `Kernel` describes the memory layout."""
    block = Block(lanes, dtype)
    align = f"align {block.dtype.itemsize}"

    def address(argument: str, offset: int) -> str:
        return block.assign(f"getelementptr {block.scalar}, ptr %{argument}, i64 {offset}")

    def load(argument: int, element: int) -> Value:
        if argument in uniform:
            scalar = block.assign(f"load {block.scalar}, ptr {address(f'in{argument}', element)}")
            return Value(block, block.broadcast(block.scalar, scalar))
        return block.value(f"load {block.real}, ptr {address(f'in{argument}', element * pitch)}, {align}")

    expressions = function.instructions_sx()
    work: dict[int, Value] = {}
    stores: list[tuple[Value, int, int]] = []
    for k in range(function.n_instructions()):
        name = _OPERATION_NAMES[function.instruction_id(k)]
        sources, targets = function.instruction_input(k), function.instruction_output(k)
        if name == "output":
            stores.append((work[sources[0]], targets[0], targets[1]))
        elif name == "input":
            work[targets[0]] = load(*sources)
        elif name == "const":
            work[targets[0]] = block.lift(function.instruction_constant(k))
        elif name == "call":
            work.update(zip(targets, _call(block, expressions[k], [work[s] for s in sources]), strict=False))
        else:
            work[targets[0]] = _operation(block, name, [work[source] for source in sources])
    # Storing last lets an output share memory with an input.
    for value, argument, element in stores:
        block.lines.append(
            f"store {block.real} {value.name}, ptr {address(f'out{argument}', element * pitch)}, {align}"
        )

    arguments = ["grids", *(f"in{i}" for i in range(function.n_in())), *(f"out{i}" for i in range(function.n_out()))]
    header = f"define void @{SYMBOL}({', '.join(f'ptr %{argument}' for argument in arguments)}) nounwind {{"
    return "\n".join([*sorted(block.declarations), header, *block.lines, "ret void", "}"])
