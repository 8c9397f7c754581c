"""System calls for kernels, which can then use files without Python's global lock."""

import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from twinsift._kernels.intrinsics import operation

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_READ = (types.int32, None, types.int64, types.int64, types.int64)


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@operation(types.int32, None, types.int64)
def open_to_read(builder: Any, paths: Any, at: Any) -> Any:
    """Open the path from `paths[at]` up to a zero byte. Returns a descriptor, or -1."""
    return _call(builder, "open", _I32, builder.gep(paths, [at]), _I32(os.O_RDONLY | os.O_CLOEXEC))


@operation(types.void, types.int32)
def close(builder: Any, file: Any) -> None:
    _call(builder, "close", _I32, file)


@operation(types.int64, *_READ)
def pread(builder: Any, file: Any, target: Any, to: Any, count: Any, position: Any) -> Any:
    """Read into `target[to:]`. Returns the bytes read, or -1."""
    return _call(builder, "pread", _I64, file, builder.gep(target, [to]), count, position)


@operation(types.int64, *_READ)
def pread_or_prefetch(
    builder: Any, file: Any, target: Any, to: Any, count: Any, position: Any
) -> Any:
    """As `pread`, but Linux falls short where it would wait for the disk, and starts fetching."""
    start = builder.gep(target, [to])
    if not hasattr(os, "RWF_NOWAIT"):
        return _call(builder, "pread", _I64, file, start, count, position)
    iovec = cgutils.make_anonymous_struct(builder, [start, count])
    vector = cgutils.alloca_once_value(builder, iovec)
    read = _call(builder, "preadv2", _I64, file, vector, _I32(1), position, _I32(os.RWF_NOWAIT))
    short, some = (builder.icmp_signed("<", low, count) for low in (read, _I64(0)))
    with builder.if_then(builder.and_(short, some)):  # A count of 0 would mean the whole file.
        _call(builder, "posix_fadvise", _I32, file, position, count, _I32(os.POSIX_FADV_WILLNEED))
    return read
