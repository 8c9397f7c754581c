"""The options that batch jobs share, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from twinsift._io.files.locations import FilePath
from twinsift._io.write.outputs import Outputs
from twinsift._io.write.writers import check_format
from twinsift._methods.method import Statistics
from twinsift._methods.registry import require_statistics_used
from twinsift._methods.settings import MatchOptions, MatchSettings, match_settings
from twinsift._settings.checks import split_options
from twinsift._settings.read import ReadOptions, ReadSettings, TextOptions, read_settings
from twinsift._settings.resources import ResourceOptions, Resources, resources


class BadRowsOptions(TypedDict, total=False):
    bad_rows: FilePath | None


class FileOptions(BadRowsOptions, total=False):
    statistics: FilePath | None
    save_statistics: FilePath | None


class SearchOptions(ReadOptions, MatchOptions, ResourceOptions, FileOptions, total=False):
    """The keyword arguments that `dedup` and `pairs` share."""


class TextJobOptions(TextOptions, ResourceOptions, BadRowsOptions, total=False):
    """The keyword arguments of a job that reads texts and has no method."""


@dataclass(frozen=True)
class TextRequest:
    """Checked `TextJobOptions`."""

    read: ReadSettings
    resources: Resources
    bad_rows: FilePath | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "TextRequest":
        reading, using, paths = split_options(options, TextOptions, ResourceOptions, BadRowsOptions)
        if (bad_rows := paths.get("bad_rows")) is not None:
            check_format(bad_rows)
        read = read_settings(skip_bad_rows=bad_rows is not None, **reading)
        return cls(read, resources(**using), bad_rows)

    def outputs(self, inputs: Sequence[str]) -> Outputs:
        return Outputs(inputs, self.resources.work_dir)


@dataclass(frozen=True)
class Request:
    read: ReadSettings
    settings: MatchSettings
    resources: Resources
    files: Mapping[str, Any]
    """The `FileOptions` that were given."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Request":
        groups = ReadOptions, MatchOptions, ResourceOptions, FileOptions
        reading, matching, using, paths = split_options(options, *groups)
        files = {name: path for name, path in paths.items() if path is not None}
        read = read_settings(skip_bad_rows="bad_rows" in files, **reading)
        settings = match_settings(read.content, **matching)
        read = replace(
            read, guarded=settings.guarded_columns, optional_guarded=settings.optional_columns
        )
        if files.keys() & {"statistics", "save_statistics"}:
            require_statistics_used([settings])
        if "bad_rows" in files:
            check_format(files["bad_rows"])
        return cls(read, settings, resources(**using), files)

    def load_statistics(self) -> Statistics | None:
        if "statistics" not in self.files:
            return None
        from twinsift._methods.statistics import load_statistics

        return load_statistics(self.files["statistics"], self.settings)

    def outputs(self, inputs: Sequence[str]) -> Outputs:
        return Outputs(
            [*inputs, *filter(None, [self.files.get("statistics")])], self.resources.work_dir
        )
