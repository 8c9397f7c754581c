"""Single machine operations that Numba has no name for, as portable LLVM code.

They work inside kernels only, check no bounds, and assume a little-endian processor. Positions
count bytes. `u64` is for indices too: an unsigned index skips Numba's test for a negative one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

u32: Any = np.uint32
u64: Any = np.uint64
i64: Any = np.int64
BLOCK = 64
"""Bytes that one vector operation covers; its mask has one bit for each."""

_I8, _I32, _I64, _I128 = (ir.IntType(bits) for bits in (8, 32, 64, 128))
_BLOCK = ir.VectorType(_I8, BLOCK)


def operation(returns: Any, *takes: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into an intrinsic.

    Each of `takes` is the Numba type that an argument is cast to, or None for an array, which
    arrives as a pointer to its first byte.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = []
            given = zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
            for wanted, (kind, value) in zip(takes, given, strict=True):
                if wanted is None:
                    data = context.make_array(kind)(context, builder, value).data
                    values.append(builder.bitcast(data, _I8.as_pointer()))
                else:
                    values.append(context.cast(builder, value, kind, wanted))
            result = emit(builder, *values)
            return context.get_dummy_value() if returns is types.void else result

        def typer(_context: Any, *arguments: Any) -> Any:
            return returns(types.StarArgTuple.from_types(arguments)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return define


def address(builder: Any, data: Any, at: Any, kind: Any) -> Any:
    """For emitters: a pointer to the `kind` at `at`."""
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def read_block(builder: Any, data: Any, at: Any) -> Any:
    """For emitters: the vector of bytes at `at`."""
    return builder.load(address(builder, data, at, _BLOCK), align=1)


def write_block(builder: Any, data: Any, at: Any, block: Any) -> None:
    """For emitters: store a vector of bytes at `at`."""
    builder.store(block, address(builder, data, at, _BLOCK), align=1)


def filled(byte: int) -> Any:
    """For emitters: a vector of one constant byte."""
    return ir.Constant(_BLOCK, [ir.Constant(_I8, byte)] * BLOCK)


def mask_of(builder: Any, flags: Any) -> Any:
    """For emitters: a vector of comparisons as a 64-bit mask."""
    return builder.bitcast(flags, _I64)


def splat(builder: Any, value: Any, lanes: int = BLOCK) -> Any:
    """For emitters: a vector with `value` in each lane."""
    single = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _I32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_I32, lanes)(None))


@operation(types.uint64, None, types.int64)
def load64(builder: Any, data: Any, at: Any) -> Any:
    """The eight bytes at `at`."""
    return builder.load(address(builder, data, at, _I64), align=1)


@operation(types.void, None, types.int64, types.uint64)
def store64(builder: Any, data: Any, at: Any, value: Any) -> None:
    """Write eight bytes at `at`."""
    builder.store(value, address(builder, data, at, _I64), align=1)


@operation(types.void, None, types.int64, None, types.int64)
def copy_block(builder: Any, target: Any, to: Any, data: Any, at: Any) -> None:
    """Copy one block from `data[at:]` to `target[to:]`."""
    write_block(builder, target, to, read_block(builder, data, at))


@operation(types.void, None, types.int64, None, types.int64, types.int64)
def copy_bytes(builder: Any, target: Any, to: Any, data: Any, at: Any, count: Any) -> None:
    """Copy `count` bytes from `data[at:]` to `target[to:]`. The two may overlap."""
    cgutils.raw_memmove(builder, builder.gep(target, [to]), builder.gep(data, [at]), count, 1)


@operation(types.uint64, None, types.int64, types.uint8)
def bytes_equal(builder: Any, data: Any, at: Any, byte: Any) -> Any:
    """The mask of the bytes in the block at `at` that equal `byte`."""
    block = read_block(builder, data, at)
    return mask_of(builder, builder.icmp_unsigned("==", block, splat(builder, byte)))


@operation(types.uint64, None, types.int64, types.uint8)
def bytes_below(builder: Any, data: Any, at: Any, byte: Any) -> Any:
    """The mask of the bytes in the block at `at` that are less than `byte`."""
    block = read_block(builder, data, at)
    return mask_of(builder, builder.icmp_unsigned("<", block, splat(builder, byte)))


@operation(types.int64, None, types.int64, types.uint64, types.uint32)
def append_set_bits(builder: Any, target: Any, count: Any, mask: Any, base: Any) -> Any:
    """Append `base` plus the position of each set bit to the `count` uint32 in `target`.

    Returns their new count. It has no branch to mispredict, but overwrites up to eight more.
    """
    eight = ir.VectorType(_I32, 8)
    rows = [[bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]
    table = ir.ArrayType(eight, 256)([eight([*row, *[0] * (8 - len(row))]) for row in rows])
    positions = cgutils.global_constant(builder, builder.module.get_unique_name("bits"), table)
    bases, values = splat(builder, base, 8), builder.bitcast(target, _I32.as_pointer())
    for first in range(0, 64, 8):
        byte = builder.and_(builder.lshr(mask, _I64(first)), _I64(0xFF))
        found = builder.load(builder.gep(positions, [_I64(0), byte]))
        found = builder.add(found, builder.add(bases, eight([first] * 8)))
        builder.store(found, address(builder, values, count, eight), align=4)
        count = builder.add(count, builder.ctpop(byte))
    return count


@operation(types.int64, types.uint64)
def trailing_zeros(builder: Any, value: Any) -> Any:
    """The position of the lowest set bit, or 64 for zero."""
    return builder.cttz(value, ir.Constant(ir.IntType(1), 0))


@operation(types.int64, types.uint64)
def count_ones(builder: Any, value: Any) -> Any:
    """The number of set bits."""
    return builder.ctpop(value)


@operation(types.uint64, types.uint64, types.uint64)
def folded_product(builder: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, XORed: a strong mix in one multiplication."""
    product = builder.mul(builder.zext(left, _I128), builder.zext(right, _I128))
    high = builder.lshr(product, ir.Constant(_I128, 64))
    return builder.xor(builder.trunc(product, _I64), builder.trunc(high, _I64))
