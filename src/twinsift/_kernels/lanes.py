"""A vector of uint64 for kernels, as portable LLVM code. Its operators wrap, lane by lane.

Positions count items. As with the other intrinsics, no bounds are checked.
"""

import operator
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from twinsift._kernels.intrinsics import address, operation, splat
from twinsift._kernels.jit import inlined

LANES = 8

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_WORDS, _BYTES = ir.VectorType(_I64, LANES), ir.VectorType(ir.IntType(8), 8 * LANES)
_INSTRUCTIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _WORDS))


def _define(symbol: Any, instruction: str) -> None:
    """The operand on the right may be one integer, for all lanes."""

    def typer(left: Any, right: Any) -> Any:
        fits = left == _LANES and (right == _LANES or isinstance(right, types.Integer))
        return _LANES if fits else None

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        left, right = operands
        if (kind := signature.args[1]) != _LANES:
            right = splat(builder, context.cast(builder, right, kind, types.uint64), LANES)
        return getattr(builder, instruction)(left, right)

    type_callable(symbol)(lambda _: typer)
    for right in (_LanesType, types.Integer):
        lower_builtin(symbol, _LanesType, right)(emit)


for _symbol, _instruction in _INSTRUCTIONS.items():
    _define(_symbol, _instruction)


def _shuffled(builder: Any, left: Any, right: Any, order: Iterable[int]) -> Any:
    places = list(order)
    return builder.shuffle_vector(left, right, ir.VectorType(_I32, len(places))(places))


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    left, right = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return _shuffled(builder, left, right, range(2 * left.type.count))


@operation(_LANES, types.uint64)
def each(builder: Any, value: Any) -> Any:
    """`value` in every lane."""
    return splat(builder, value, LANES)


@operation(_LANES, None, types.int64)
def load_lanes(builder: Any, words: Any, at: Any) -> Any:
    """The uint64 from `words[at]` on."""
    return builder.load(address(builder, words, builder.mul(at, _I64(8)), _WORDS), align=8)


@operation(types.void, None, types.int64, _LANES)
def store_lanes(builder: Any, words: Any, at: Any, lanes: Any) -> None:
    """Write the lanes to the uint64 from `words[at]` on."""
    builder.store(lanes, address(builder, words, builder.mul(at, _I64(8)), _WORDS), align=8)


@operation(types.void, None, types.int64, _LANES)
def store_low_halves(builder: Any, words: Any, at: Any, lanes: Any) -> None:
    """Write the lanes to the uint32 from `words[at]` on."""
    halves = builder.trunc(lanes, ir.VectorType(_I32, LANES))
    builder.store(halves, address(builder, words, builder.mul(at, _I64(4)), halves.type), align=4)


@operation(types.UniTuple(_LANES, 2), None, None, types.int64)
def gather_pairs(builder: Any, data: Any, starts: Any, at: Any) -> Any:
    """The first and second word of 16 bytes of `data` for each lane.

    They start at the low halves of the uint64 from `starts[at]` on.
    """
    pairs = []
    for lane in range(LANES):
        place = builder.mul(builder.add(at, _I64(lane)), _I64(8))
        start = builder.zext(builder.load(address(builder, starts, place, _I32)), _I64)
        pairs.append(builder.load(address(builder, data, start, ir.VectorType(_I64, 2)), align=1))
    # Joined like this, no word has to leave its 16 bytes of a register, which is slow.
    even, odd = _joined(builder, pairs[::2]), _joined(builder, pairs[1::2])
    firsts = [lane if lane % 2 == 0 else LANES + lane - 1 for lane in range(LANES)]
    words = [_shuffled(builder, even, odd, (first + word for first in firsts)) for word in (0, 1)]
    return cgutils.pack_array(builder, words)


@operation(_LANES, _LANES, _LANES, types.uint8)
def bytes_before(builder: Any, lanes: Any, ends: Any, first: Any) -> Any:
    """Number each lane's bytes from `first`, and clear those from its end (0 to 127) on."""
    ends, places = builder.bitcast(ends, _BYTES), range(_BYTES.count)
    ends = _shuffled(builder, ends, ends, (place // 8 * 8 for place in places))
    numbers = builder.add(_BYTES([place % 8 for place in places]), splat(builder, first, 8 * LANES))
    kept = builder.sext(builder.icmp_signed("<", numbers, ends), _BYTES)
    return builder.and_(lanes, builder.bitcast(kept, _WORDS))


@operation(_LANES, _LANES, types.int64)
def above(builder: Any, lanes: Any, limit: Any) -> Any:
    """A mask: all ones in the lanes that, taken as signed, exceed `limit`."""
    return builder.sext(builder.icmp_signed(">", lanes, splat(builder, limit, LANES)), _WORDS)


@operation(types.boolean, _LANES)
def any_lane(builder: Any, mask: Any) -> Any:
    """Whether a mask has a lane set. The code is laid out for the answer no."""
    bits = builder.bitcast(builder.icmp_signed("<", mask, _WORDS(None)), ir.IntType(LANES))
    found = builder.icmp_unsigned("!=", bits, bits.type(0))
    kind = ir.FunctionType(found.type, [found.type] * 2)
    expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
    return builder.call(expect, [found, found.type(0)])


@operation(types.uint64, _LANES)
def lane_sum(builder: Any, lanes: Any) -> Any:
    """The sum of the lanes, which wraps."""
    total = _I64(0)
    for lane in range(LANES):
        total = builder.add(total, builder.extract_element(lanes, _I32(lane)))
    return total


@inlined
def folded_products(left: Any, right: Any) -> Any:
    """`folded_product` in each lane, by long multiplication: vectors multiply 32 bits by 32."""
    half = 0xFFFFFFFF
    lowest = (left & half) * (right & half)
    first = (left >> 32) * (right & half) + (lowest >> 32)
    second = (left & half) * (right >> 32) + (first & half)
    high = (left >> 32) * (right >> 32) + (first >> 32) + (second >> 32)
    return high ^ ((second << 32) | (lowest & half))
