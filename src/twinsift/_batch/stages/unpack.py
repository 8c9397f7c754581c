"""The unpack stage: decode compressed shards once, into work files, where there is room.

Later stages then read plain bytes, and one large file on all cores.
Without a copy a shard is decoded again for each pass. The result is the same either way.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from twinsift._batch.job import Job
from twinsift._batch.runtime.workspace import Workspace
from twinsift._batch.stages.shard_copy import DiskTrial, ShardCopy
from twinsift._io.files.locations import is_url
from twinsift._io.read.arrow_files import ParquetPart
from twinsift._io.read.csv import Delimited
from twinsift._io.read.json_files import JsonValues
from twinsift._io.read.lines import LineShard
from twinsift._io.shard import Shard
from twinsift._settings.machine import usable_memory_bytes

_LEAST_STORED_BYTES = 1 << 20
_SLOW_CODECS = ("xz", "bz2")
# The rest is for the other work files and the output.
_SHARE_OF_DISK = 1 / 3
# Linux makes a writer wait for the disk when unwritten pages pass 15% of memory.
_SHARE_OF_MEMORY = 1 / 7
_SAMPLED_SHARDS, _SAMPLED_CHUNKS = 4, 4


def unpack(job: Job, workspace: Workspace) -> list[list[Shard]]:
    """For each of the job's shards, those to read in its place: itself, or the parts of a copy.

    Copies that fit in the page cache are made at once, and give up single rows. Larger ones are
    streamed to the disk and back, and are made by the first pass unless they should be split.
    """
    shards, chosen = job.shards, _chosen(job, workspace)
    parts, urgent = [[shard] for shard in shards], set(chosen)
    if job.runner.local and sum(chosen.values()) > usable_memory_bytes() * _SHARE_OF_MEMORY:
        workspace, trial = workspace.uncached(), DiskTrial()
        urgent &= _costly_to_decode(job)
        for at in chosen.keys() - urgent:
            copy = ShardCopy(workspace, copy_name(at), chosen[at], trial)
            parts[at] = [copy.made_when_read(shards[at])]
    if order := sorted(urgent):
        copies = (ShardCopy(workspace, copy_name(at), chosen[at]) for at in order)
        tasks = (partial(c.made_now, shards[at]) for c, at in zip(copies, order, strict=True))
        made = job.runner.run("Unpacking", tasks, [shards[at].size for at in order])
        for at, own in zip(order, made, strict=True):
            parts[at] = own
    return parts


def work_names(stage: str, job: Job, parts: Sequence[Sequence[Shard]]) -> Iterator[str]:
    """For each shard that `unpack` gave, a name that means the same rows in any attempt."""
    for at, (original, own) in enumerate(zip(job.shards, parts, strict=True)):
        if own[0] is original or own[0].origin() == original.origin():
            yield f"{stage}-{at}"
        else:
            yield from (f"{stage}-{at}-{part}" for part in range(len(own)))


def copy_name(shard: int) -> str:
    return f"unpack-{shard}"


def _chosen(job: Job, workspace: Workspace) -> dict[int, int]:
    """The shards to copy, and how large each copy should come to."""
    shards, free, costly = job.shards, workspace.folder.room(), _costly_to_decode(job)
    packed = [at for at, shard in enumerate(shards) if _is_packed(shard)]
    if free is None or not packed:
        return {}
    sample = [shards[at] for at in packed[:: -(-len(packed) // _SAMPLED_SHARDS)]]
    growth, room = max(map(_growth, sample)), free * _SHARE_OF_DISK
    chosen = {}
    for at in sorted(packed, key=lambda at: at not in costly):
        size = round(growth * shards[at].size)
        if workspace.folder.has(copy_name(at)):
            chosen[at] = size
        elif size <= room and (job.runner.local or at in costly):
            chosen[at], room = size, room - size
    return chosen


def _costly_to_decode(job: Job) -> set[int]:
    """The shards whose copy pays on any disk, even one that a cluster shares.

    They have a slow codec, are downloaded, or would hold up the other workers.
    """
    shards = job.shards
    fair_share = sum(shard.size for shard in shards) / job.runner.workers
    packed = ((at, shard) for at, shard in enumerate(shards) if _is_packed(shard))
    return {at for at, shard in packed if _is_slow(shard) or shard.size > fair_share}


def _is_packed(shard: Shard) -> bool:
    if shard.size < _LEAST_STORED_BYTES or shard.main_texts or isinstance(shard, JsonValues):
        return False
    if isinstance(shard, LineShard | Delimited):
        return not shard.file.plain
    return isinstance(shard, ParquetPart) and shard.count > 0


def _is_slow(shard: Any) -> bool:
    if isinstance(shard, ParquetPart):
        return is_url(shard.file.location)
    return shard.file.codec in _SLOW_CODECS or is_url(shard.file.stored.location)


def _growth(shard: Any) -> float:
    """How many times its stored size a shard unpacks to, judged by its start."""
    if isinstance(shard, ParquetPart):
        with closing(shard.tables(None)) as tables:  # type: ignore[type-var]
            first = next(tables)
        return float(first.nbytes * shard.count / len(first) / shard.size)
    with closing(shard.file.utf8_chunks()) as chunks:
        read = [(len(chunk), stored) for chunk, stored in islice(chunks, _SAMPLED_CHUNKS)]
    return float(sum(size for size, _ in read) / read[-1][1]) if read else 1.0
