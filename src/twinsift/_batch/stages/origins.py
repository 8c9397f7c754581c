"""Where the match stage finds each candidate: in a seekable input, or among the gathered."""

from collections.abc import Hashable, Sequence

import numpy as np

from twinsift._arrays import I64
from twinsift._batch.runtime.workfile import WorkFile
from twinsift._batch.stages.gather import GATHERED, ContentLocations
from twinsift._batch.stages.group import Groups
from twinsift._io.files.locations import StoredFile
from twinsift._io.shard import SeekableShard


class Origins:
    """Candidates go by their places in `Groups.documents`, and are gathered unless noted here."""

    def __init__(self, groups: Groups) -> None:
        self._bounds, count = groups.bounds, len(groups.documents)
        self.origins = np.full(count, GATHERED, np.int32)
        self._file_numbers, self._spans = np.zeros(count, np.int32), np.empty((count, 2), np.int64)
        self._layouts: dict[Hashable, int] = {}
        self._inputs: dict[int, SeekableShard] = {}
        self._files: list[StoredFile] = []

    def note(self, shard: SeekableShard, places: I64, spans: I64) -> None:
        """The shards of one file must come one after another."""
        origin = self._layouts.setdefault(shard.row_layout, len(self._layouts))
        # The largest parses for all, since a small file is parsed in a way that suits few rows.
        if origin not in self._inputs or shard.size > self._inputs[origin].size:
            self._inputs[origin] = shard
        if self._files[-1:] != [shard.fetched_file]:
            self._files.append(shard.fetched_file)
        self.origins[places], self._spans[places] = origin, spans
        self._file_numbers[places] = len(self._files) - 1

    def of_group(self, group: int, gathered: Sequence[WorkFile]) -> ContentLocations:
        """With only the inputs and files that the group needs."""
        part = slice(*self._bounds[group : group + 2])
        origins, numbers = self.origins[part], self._file_numbers[part]
        seekable, names = origins != GATHERED, (f"content {group}", f"places {group}")
        layouts, files = (np.bincount(own[seekable]).nonzero()[0] for own in (origins, numbers))
        return ContentLocations(
            group,
            origins,
            {origin: self._inputs[origin] for origin in layouts.tolist()},
            [self._files[number] for number in files.tolist()],
            files.searchsorted(numbers),
            self._spans[part],
            [work.only(*names) for work in gathered if work.parts(names[0])],
        )
