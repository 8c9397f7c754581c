"""Compiled kernels on disk.

Numba's own cache has no checksum, and its index can point at another processor's code when two
machines write at once. Here each compiled kernel is one file, named after all that its code depends
on. This module uses private names of Numba, so pyproject.toml bounds its version.
"""

import functools
import hashlib
import logging
import os
import pickle
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
import xxhash
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

_KERNEL_IMPORT = re.compile(r"^from twinsift\._kernels\.([\w.]+) import", re.MULTILINE)
_CHECKSUM_BYTES = 16
_log = logging.getLogger("twinsift")


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks for machine code. No failure here stops a run: it compiles."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        source = Path(function.__code__.co_filename)
        checked = "-boundscheck" if numba.config.BOUNDSCHECK else ""
        self._folder = folder / f"{numba.__version__}-{_source_digest(source)}{checked}"
        self._name = f"{source.stem}.{function.__name__}"
        self._line = function.__code__.co_firstlineno

    @property
    def cache_path(self) -> str:
        return str(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            path = self._path(signature, context.codegen())
            stored = path.read_bytes()
            payload = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] != _checksum(path, payload):
                raise ValueError(f"{path} is damaged")
            # Numba would first import all that it can compile, which takes longer than a small job.
            if b"NRT_" in payload:  # The code calls Numba's runtime, which is compiled on demand.
                rtsys.initialize(context)
            return CompileResult._rebuild(context, *pickle.loads(payload))
        except Exception as error:
            _log.debug("The kernel %s was not loaded: %s", self._name, error)
        _explain_wait()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            if compiled.library.has_dynamic_globals:
                raise ValueError("it holds addresses of this process")
            path = self._path(signature, compiled.codegen)
            payload = serialize.dumps(compiled._reduce())
            _write_atomically(path, _checksum(path, payload) + payload)
        except Exception as error:
            _log.debug("The kernel %s was not cached: %s", self._name, error)

    def _path(self, signature: Any, codegen: Any) -> Path:
        machine = codegen.magic_tuple(), hasattr(os, "RWF_NOWAIT")  # See posix.py.
        versions = sys.implementation.cache_tag, sys.abiflags, llvmlite.__version__
        key = repr((self._line, [str(kind) for kind in signature], machine, versions))
        return self._folder / f"{self._name}-{xxhash.xxh3_128_hexdigest(key.encode())}.kernel"


@functools.cache
def cache_folder() -> Path | None:
    """The first place that we can write to, or None to compile on every run."""
    chosen = Path(os.environ.get("TWINSIFT_CACHE_DIR") or platformdirs.user_cache_dir("twinsift"))
    shared = Path(tempfile.gettempdir(), f"twinsift-kernels-{os.getuid()}")
    for folder in (chosen, shared):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            found = folder.lstat()
        except OSError:
            continue
        # Cached kernels are code, so nobody else may have put them there.
        private = found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700
        if folder == chosen or private:
            return folder
    return None


@functools.cache
def _source_digest(path: Path) -> str:
    """Covers the kernel modules that `path` imports, whose edits Numba alone would miss."""
    source = path.read_text(encoding="utf-8")
    files = (name.replace(".", "/") + ".py" for name in _KERNEL_IMPORT.findall(source))
    imported = [_source_digest(Path(__file__).parent / file) for file in files]
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()[:16]


@functools.cache
def _explain_wait() -> None:
    _log.info("Compiling kernels for this processor. That takes some seconds, on first use only.")


def _checksum(path: Path, payload: bytes) -> bytes:
    """Covers the name too, so that one kernel's file cannot pass for another's."""
    return xxhash.xxh3_128_digest(payload, xxhash.xxh3_64_intdigest(path.name.encode()))


def _write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.urandom(6).hex()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
