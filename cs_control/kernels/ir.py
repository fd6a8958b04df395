"""Straight-line LLVM IR on vectors, written with Python's arithmetic operators."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike


@dataclass(frozen=True)
class Value:
    """One floating-point number in every lane."""

    block: Block
    name: str

    def __add__(self, other: Value | float) -> Value:
        return self.block.arithmetic("fadd", self, other)

    def __sub__(self, other: Value | float) -> Value:
        return self.block.arithmetic("fsub", self, other)

    def __mul__(self, other: Value | float) -> Value:
        return self.block.arithmetic("fmul", self, other)

    def __truediv__(self, other: Value | float) -> Value:
        return self.block.arithmetic("fdiv", self, other)

    def __neg__(self) -> Value:
        return self.block.value(f"fneg {self.block.real} {self.name}")


class Block:
    """The body of one function. Integers and masks are passed around by their IR names."""

    def __init__(self, lanes: int, dtype: DTypeLike) -> None:
        self.lanes = lanes
        self.dtype = np.dtype(dtype)
        self.single = self.dtype == np.float32
        self.scalar = "float" if self.single else "double"
        self.real = self.vector(self.scalar)
        self.integer = self.vector("i32")
        self.mask = self.vector("i1")
        self.lines: list[str] = []
        self.declarations: set[str] = set()

    def vector(self, element: str) -> str:
        return f"<{self.lanes} x {element}>"

    def assign(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def value(self, instruction: str) -> Value:
        return Value(self, self.assign(instruction))

    def lift(self, operand: Value | float) -> Value:
        if isinstance(operand, Value):
            return operand
        with np.errstate(over="ignore"):
            rounded = float(np.array(operand, self.dtype))
        return Value(self, f"splat ({self.scalar} 0x{struct.pack('>d', rounded).hex()})")

    def broadcast(self, element: str, name: str) -> str:
        kind = self.vector(element)
        first = self.assign(f"insertelement {kind} poison, {element} {name}, i32 0")
        return self.assign(f"shufflevector {kind} {first}, {kind} poison, {self.integer} zeroinitializer")

    def arithmetic(self, opcode: str, left: Value | float, right: Value | float) -> Value:
        # `contract` allows fused multiply-adds and nothing else: NaN and infinity stay meaningful.
        return self.value(f"{opcode} contract {self.real} {self.lift(left).name}, {self.lift(right).name}")

    def compare(self, predicate: str, left: Value | float, right: Value | float) -> str:
        return self.assign(f"fcmp {predicate} {self.real} {self.lift(left).name}, {self.lift(right).name}")

    def select(self, mask: str, yes: Value | float, no: Value | float) -> Value:
        return self.value(
            f"select {self.mask} {mask}, {self.real} {self.lift(yes).name}, {self.real} {self.lift(no).name}"
        )

    def to_integer(self, whole: Value) -> str:
        return self.assign(f"fptosi {self.real} {whole.name} to {self.integer}")

    def integer_op(self, opcode: str, left: str, right: str | int) -> str:
        operand = right if isinstance(right, str) else f"splat (i32 {right})"
        return self.assign(f"{opcode} {self.integer} {left}, {operand}")

    def intrinsic(self, name: str, *operands: Value | float) -> Value:
        symbol = f"@llvm.{name}.v{self.lanes}f{8 * self.dtype.itemsize}"
        self.declarations.add(f"declare {self.real} {symbol}({', '.join([self.real] * len(operands))})")
        arguments = ", ".join(f"{self.real} {self.lift(operand).name}" for operand in operands)
        return self.value(f"call {self.real} {symbol}({arguments})")

    def libm(self, name: str, *operands: Value) -> Value:
        """Call the C library once for each lane."""
        scalar = self.scalar
        symbol = f"@{name}f" if self.single else f"@{name}"
        signature = ", ".join([scalar] * len(operands))
        self.declarations.add(f"declare {scalar} {symbol}({signature}) nounwind willreturn memory(none)")
        result = "poison"
        for lane in range(self.lanes):
            elements = [self.assign(f"extractelement {self.real} {o.name}, i32 {lane}") for o in operands]
            called = self.assign(f"call {scalar} {symbol}({', '.join(f'{scalar} {e}' for e in elements)})")
            result = self.assign(f"insertelement {self.real} {result}, {scalar} {called}, i32 {lane}")
        return Value(self, result)
