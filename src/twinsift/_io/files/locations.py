"""Paths and URLs. Only `matching` takes a name for a glob. Local files never load fsspec."""

import glob
import io
import os
import re
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, BinaryIO, TypeAlias, cast

from twinsift._extras import needs_extra
from twinsift._io.files.page_cache import open_uncached
from twinsift.errors import InputError, ResourceError, TwinsiftError

FilePath: TypeAlias = str | os.PathLike[str]
STANDARD_STREAM = "-"
WEB = ("http://", "https://")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+]+(://|::)")
_S3 = "s3://"
_SCHEME_ALIASES = {"s3a": "s3", "gcs": "gs", "az": "abfs", "local": "file"}
_CHUNK_BYTES = 1 << 20
_REMOTE_BLOCK_BYTES = 8 << 20
_NO_CREDENTIALS = (
    "No AWS credentials were found, so only public data can be reached. "
    "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
)


@dataclass(frozen=True)
class Location:
    """Marks a string as a path, glob, URL or "-", all of which `pathlib` would tidy."""

    value: str

    def __fspath__(self) -> str:
        return self.value


def is_url(location: str) -> bool:
    return bool(_URL.match(location)) and "://" in location


def is_web(location: str) -> bool:
    return location[:8].lower().startswith(WEB)


def is_stream(name: str) -> bool:
    """Whether `name` is a standard stream, a pipe or a device rather than a file."""
    if name in (STANDARD_STREAM, "/dev/stdin", "/dev/stdout") or name.startswith("/dev/fd/"):
        return True
    return os.path.exists(name) and not os.path.isfile(name) and not os.path.isdir(name)


def absolute(location: str | os.PathLike[str]) -> str:
    """The one spelling of a place, which holds in any working directory."""
    location = os.fspath(location)
    if is_url(location):
        scheme, _, rest = location.partition("://")
        scheme = scheme if "::" in scheme else _SCHEME_ALIASES.get(scheme.lower(), scheme.lower())
        if scheme != "file":
            # fsspec ignores these slashes, and a web server need not.
            rest = rest if is_web(location) else rest.rstrip("/")
            return f"{scheme}://{rest.lstrip('/') if scheme == 's3' else rest}"
        location = rest
    return os.path.abspath(os.path.expanduser(location))


def input_path(name: str | os.PathLike[str]) -> str:
    """`absolute`, for an input. Standard input gets a path, since a file may be behind it."""
    return "/dev/stdin" if os.fspath(name) == STANDARD_STREAM else absolute(name)


def filesystem(url: str) -> tuple[Any, str]:
    """The fsspec file system of `url`, and the path within it."""
    if is_web(url):
        raise OSError("a web address can only be an input. Use a path or an s3:// URL")
    with needs_extra("s3", f"Opening {url}"):
        import fsspec

    options = {"anon": True} if _is_s3(url) and _s3(url).is_anonymous() else {}
    try:
        # Other processes write to the same places, so no listing may be remembered.
        found = fsspec.url_to_fs(absolute(url), use_listings_cache=False, **options)
    except (ImportError, ValueError) as error:
        raise ResourceError(f"Cannot open {url}: {error}") from error
    return cast(tuple[Any, str], found)


def _is_s3(location: str) -> bool:
    return is_url(location) and absolute(location).startswith(_S3)


def _s3(url: str) -> ModuleType:
    with needs_extra("s3", f"Opening {url}"):
        from twinsift._io.files import s3

    return s3


@contextmanager
def translate_os_errors(action: str, location: str, kind: type[TwinsiftError]) -> Iterator[None]:
    """Turn a failure of storage into `kind`. Remote clients share no base class for theirs."""
    try:
        yield
    except (TwinsiftError, BrokenPipeError, MemoryError):
        raise
    except Exception as error:
        if not isinstance(error, OSError) and not is_url(location):
            raise
        missing = "No such file or directory" if isinstance(error, FileNotFoundError) else None
        cause = getattr(error, "strerror", None) or missing or str(error) or type(error).__name__
        if isinstance(error, PermissionError) and _is_s3(location) and _s3(location).is_anonymous():
            cause = f"{cause.rstrip('.')}. {_NO_CREDENTIALS}"
        raise kind(f"Cannot {action} {location}: {cause.rstrip('.')}.") from error


def open_location(location: str, mode: str = "rb", *, cached: bool = True) -> BinaryIO:
    """Open a path or URL in a binary mode. A web address is downloaded first.

    Unless `cached`, a local file does not stay in the page cache.
    """
    if not is_url(location):
        return cast(BinaryIO, open(location, mode)) if cached else open_uncached(location, mode)
    if is_web(location) and mode == "rb":
        return _downloaded(location)
    system, path = filesystem(location)
    if _is_s3(location) and mode == "wb":
        return cast(BinaryIO, _s3(location).Upload(system, path))
    sizes = {"block_size": _REMOTE_BLOCK_BYTES} if mode == "rb" else {}
    return cast(BinaryIO, system.open(path, mode, **sizes))


def _downloaded(url: str) -> BinaryIO:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile(prefix="twinsift-"))
        file.writelines(read_chunks(url))
        file.seek(0)
        on_failure.pop_all()
    return file


def read_chunks(name: str) -> Generator[bytes, None, None]:
    """An input from start to end, read once. It may be a pipe or a web address."""
    with translate_os_errors("read", name, InputError):
        if is_web(name):
            from twinsift._io.files.web import download

            yield from download(name)
        else:
            with open_location(absolute(name)) as file:
                yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def read_start(name: str, size: int) -> bytes:
    """The first `size` bytes of an input."""
    content = bytearray()
    with closing(read_chunks(name)) as chunks:
        while len(content) < size and (chunk := next(chunks, b"")):
            content += chunk
    return bytes(content[:size])


def make_folder(location: str) -> None:
    """Make a folder and its parents, where the file system has folders. No bucket is made."""
    if not is_url(location):
        os.makedirs(location, exist_ok=True)
        return
    system, path = filesystem(location)
    if _is_s3(location):
        _s3(location).require_bucket(system, path)
    else:
        system.makedirs(path, exist_ok=True)


def copy(source: str, target: str) -> None:
    """Replace the file `target` with a copy of `source`. Within S3, the server makes it."""
    if _is_s3(source) and _is_s3(target):
        system, path = filesystem(source)
        _s3(source).copy_object(system, path, filesystem(target)[1])
    elif is_url(source) or is_url(target):
        with open_location(source) as read, open_location(target, "wb") as written:
            shutil.copyfileobj(read, written, _CHUNK_BYTES)
    else:
        shutil.copyfile(source, target)


def move(source: str, target: str) -> None:
    """Replace `target` with `source`, which is on the same file system, in one visible step."""
    if not is_url(source):
        os.replace(source, target)
        return
    (system, path), (_, target_path) = filesystem(source), filesystem(target)
    import fsspec

    if type(system).mv is not fsspec.AbstractFileSystem.mv:
        system.mv(path, target_path)
        return
    # Where there is no rename, fsspec's `mv` copies and removes, and takes the name for a glob.
    if _is_s3(source):
        copy(source, target)
    else:
        system.cp_file(path, target_path)
    system.rm_file(path)


def sync_path(path: FilePath) -> None:
    """Make a local file's bytes, or a folder's entries, survive a power loss."""
    file = os.open(path, os.O_RDONLY)
    try:
        os.fsync(file)
    finally:
        os.close(file)


def exists(location: str) -> bool:
    if not is_url(location):
        return os.path.exists(location)
    system, path = filesystem(location)
    return bool(system.exists(path))


def remove(location: str) -> None:
    """Delete a file, if it is there."""
    if not exists(location):
        return
    if is_url(location):
        system, path = filesystem(location)
        system.rm_file(path)
    else:
        os.unlink(location)


def remove_tree(location: str) -> None:
    """Delete a folder with all that it holds, or a file, if it is there."""
    if not is_url(location):
        with suppress(FileNotFoundError):
            is_tree = os.path.isdir(location) and not os.path.islink(location)
            shutil.rmtree(location) if is_tree else os.unlink(location)
        return
    system, root = filesystem(location)
    if _is_s3(location):
        _s3(location).delete_objects(system, _find(system, root))
        return
    for path in _find(system, root):
        system.rm_file(path)
    with suppress(FileNotFoundError):
        for folder in sorted({root, *system.find(root, withdirs=True)}, reverse=True):
            # A folder of an object store is gone with its last file.
            if system.isdir(folder):
                system.rmdir(folder)


def is_folder(location: str) -> bool:
    if not is_url(location):
        return os.path.isdir(absolute(location))
    if is_web(location):
        return False
    system, path = filesystem(location)
    try:
        return bool(system.isdir(path))
    except PermissionError:  # A public bucket may give out files and refuse to list them.
        return False


def matching(pattern: str) -> list[str]:
    """What a glob matches, sorted. Anything else, such as a file named like one, is itself."""
    if not glob.has_magic(pattern) or is_web(pattern):
        return [pattern]
    with suppress(PermissionError):
        if exists(absolute(pattern)):
            return [pattern]
    if is_url(pattern):
        system, path = filesystem(pattern)
        found = [system.unstrip_protocol(match) for match in system.glob(path)]
    else:
        found = glob.glob(os.path.expanduser(pattern.removeprefix("file://")), recursive=True)
    if not found:
        raise InputError(f"No file matches {pattern}. Check the pattern and the current folder.")
    return sorted(found)


def files_under(folder: str) -> list[str]:
    """The files at any depth that are not hidden, sorted."""
    found = all_files_under(folder) if is_url(folder) else _walk(absolute(folder), "", hidden=False)
    return [os.path.join(folder, path) for path in sorted(found) if not is_hidden(path)]


def all_files_under(folder: str) -> list[str]:
    """The relative paths of the files at any depth, hidden ones too, sorted. Empty if absent."""
    if not is_url(folder):
        return sorted(_walk(folder, "", hidden=True)) if os.path.isdir(folder) else []
    system, root = filesystem(folder)
    # An object whose name ends in a slash only marks a folder.
    found = (path.removeprefix(root) for path in _find(system, root) if not path.endswith("/"))
    return sorted(path.lstrip("/") for path in found if path)


def _find(system: Any, root: str) -> list[str]:
    try:
        return list(system.find(root))
    except FileNotFoundError:
        return []


def is_hidden(path: str) -> bool:
    """Whether a relative path is a folder, a hidden file, a lock file or a marker."""
    return bool(re.search(r"(^|/)(\.|__MACOSX/|~\$|_SUCCESS$|$)", path))


def _walk(root: str, inside: str, hidden: bool) -> Iterator[str]:
    with os.scandir(os.path.join(root, inside)) as entries:
        for entry in entries:
            if entry.is_file():
                yield inside + entry.name
            elif entry.is_dir(follow_symlinks=False) and (hidden or not entry.name.startswith(".")):
                yield from _walk(root, f"{inside}{entry.name}/", hidden)


@dataclass(frozen=True)
class StoredFile:
    """A file as it was when the job began."""

    name: str
    """As the user wrote it."""
    location: str
    size: int
    version: str
    cached: bool = field(default=True, kw_only=True)
    """Whether what is read should stay in the page cache."""

    @classmethod
    def at(cls, name: str) -> "StoredFile":
        location = absolute(name)
        with translate_os_errors("read", name, InputError):
            if not is_url(location):
                found = os.stat(location)
                return cls(name, location, found.st_size, _version(found))
            if is_web(location):  # It has no size or version until `retrieval` stores a copy.
                return cls(name, location, 0, "")
            system, path = filesystem(location)
            return cls(name, location, system.size(path), str(system.ukey(path)))

    @property
    def identity(self) -> str:
        return f"{self.location} {self.size} {self.version}"

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Open it. Jobs read a file more than once, so one that has changed is refused."""
        with (
            translate_os_errors("read", self.name, InputError),
            open_location(self.location, cached=self.cached) as file,
        ):
            if is_web(self.location):
                version = self.version
            elif is_url(self.location):
                system, path = filesystem(self.location)
                version = str(system.ukey(path))
            else:
                version = _version(os.fstat(file.fileno()))
            if version != self.version:
                raise self.changed()
            yield cast(io.BufferedReader, file)

    def require_unchanged(self) -> None:
        """For a local file."""
        with translate_os_errors("read", self.name, InputError):
            if _version(os.stat(self.location)) != self.version:
                raise self.changed()

    def changed(self) -> TwinsiftError:
        return InputError(f"{self.name} changed while it was being read. Run again on a copy.")


def _version(found: os.stat_result) -> str:
    return f"{found.st_mtime_ns}-{found.st_size}"
