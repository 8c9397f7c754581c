"""Which files a cleaned corpus goes to, and in which formats. It is settled before the work."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from twinsift._io.corpus import Corpus, InputDocuments, InputFile
from twinsift._io.files.compression import split_suffix
from twinsift._io.files.locations import FilePath, StoredFile, is_stream
from twinsift._io.formats import format_of, suffix_of
from twinsift._io.read.arrow_files import ArrowPart, ParquetPart
from twinsift._io.read.csv import Delimited
from twinsift._io.read.documents import is_html
from twinsift._io.read.json_files import JsonValues
from twinsift._io.read.jsonl import JsonLines
from twinsift._io.shard import Shard
from twinsift._io.write.codecs import LEVELS
from twinsift._io.write.kept_rows import rows_format
from twinsift._io.write.outputs import Destination, OutputFolder, Outputs, names_folder
from twinsift._io.write.saved_datasets import copy_descriptions
from twinsift._io.write.writers import ARROW_FILE, ARROW_STREAM, check_format
from twinsift._settings.checks import whole_number
from twinsift._settings.read import ReadSettings
from twinsift.errors import UsageError

_PAGE_CODEC_SUFFIX = re.compile(r"\.(snappy|zstd|gz|lz4|br)$")


@dataclass(frozen=True)
class OutputRequest:
    path: FilePath
    format: str | None = None
    """An extension, such as `parquet` or `jsonl.zst`, for every file of a folder."""
    level: int | None = None
    adds_columns: bool = False
    cuts_text: bool = False

    def check(self) -> None:
        """Refuse what is wrong whatever the input is."""
        if self.level is not None:
            whole_number("compression_level", self.level, 0)
        if not names_folder(self.path):
            check_format(self.path, lines=True)
            if self.format:
                raise UsageError(
                    "--output-format is for the files of a folder. End -o with a slash, or drop "
                    "the option: one file gets its format from its name."
                )
        elif self.format:
            check_format(f"FILE.{self.format.lstrip('.')}", lines=True)


@dataclass(frozen=True)
class OutputFile:
    destination: Destination
    format: str
    shards: range
    original: StoredFile | None = None
    """The input that can be copied as it is, if it loses no row."""


@dataclass(frozen=True)
class OutputPlan:
    files: Sequence[OutputFile]
    documents: Sequence[tuple[range, dict[str, Destination]]] = ()
    """Shards whose rows are whole files, and where each of those files goes if it is kept."""
    is_folder: bool = False
    converts: bool = False


def plan_output(request: OutputRequest, corpus: Corpus, outputs: Outputs) -> OutputPlan:
    """Claim the output, and refuse what cannot be written."""
    if not names_folder(request.path):
        destination = outputs.stage(request.path)
        kind = _rows_format(corpus.shards, destination, request)
        whole = OutputFile(_with_level(destination, kind, request), kind, range(len(corpus.shards)))
        plan = OutputPlan([whole])
    else:
        plan = _plan_folder(request, corpus, outputs)
    if request.level is not None and all(file.destination.level is None for file in plan.files):
        raise UsageError("--compression-level has no effect: no output has a codec with levels.")
    return plan


def _plan_folder(request: OutputRequest, corpus: Corpus, outputs: Outputs) -> OutputPlan:
    if not corpus.paths or any(map(is_stream, corpus.paths)):
        raise UsageError(
            "A folder gets each input file under its own name, and a pipe or data in memory has "
            "none. Name one file to write, such as clean.jsonl."
        )
    folder = outputs.stage_folder(request.path)
    files, documents = [], []
    for item in corpus.inputs:
        if isinstance(item, InputDocuments):
            if request.format or request.adds_columns:
                raise UsageError(
                    "Files that are one document each are copied into a folder as they are. For "
                    "another format or more columns, name one file to write, such as clean.jsonl."
                )
            if request.cuts_text and _has_html(item, corpus.shards[item.shards.start].settings):
                raise UsageError(
                    "Text is cut from a page's main text, and cannot be put back into its HTML. "
                    "Name one file to write, such as clean.jsonl."
                )
            own = {name: folder.claim(relative) for name, relative in item.relative.items()}
            documents.append((item.shards, own))
        else:
            files.append(
                _plan_file(request, item, [corpus.shards[at] for at in item.shards], folder)
            )
    if not request.format:
        copy_descriptions([item for item in corpus.inputs if isinstance(item, InputFile)], folder)
    return OutputPlan(files, documents, is_folder=True, converts=bool(request.format))


def _plan_file(
    request: OutputRequest, item: InputFile, shards: Sequence[Shard], folder: OutputFolder
) -> OutputFile:
    relative, first = item.relative, shards[0]
    if relative.lower().endswith(".zip"):
        relative = os.path.join(os.path.dirname(relative), os.path.basename(item.stored.name))
    if request.format:
        destination = folder.claim(f"{_stem(relative)}.{request.format.lstrip('.')}")
        kind = _rows_format(shards, destination, request)
        return OutputFile(_with_level(destination, kind, request), kind, item.shards)
    kind = _own_format(item, first, request.adds_columns)
    pages = first.page_codec if isinstance(first, ParquetPart) else "zstd"
    destination = replace(folder.claim(relative), codec=item.codec, page_codec=pages)
    as_it_is = request.level is None and not request.adds_columns and not first.settings.encoding
    original = item.stored if as_it_is else None
    return OutputFile(_with_level(destination, kind, request), kind, item.shards, original)


def _rows_format(shards: Sequence[Shard], destination: Destination, request: OutputRequest) -> str:
    # A text file gets only the paths of whole files, which would show no cut.
    needs_table = request.cuts_text and any(shard.unit == "file" for shard in shards)
    return rows_format(shards, destination.name, annotated=request.adds_columns or needs_table)


def _has_html(item: InputDocuments, settings: ReadSettings) -> bool:
    return any(is_html(name, settings) for name in item.relative)


def _own_format(item: InputFile, shard: Shard, adds_columns: bool) -> str:
    if isinstance(shard, JsonLines):
        return "json" if isinstance(shard, JsonValues) else "jsonl"
    if isinstance(shard, Delimited):
        return "tsv" if shard.dialect.delimiter == "\t" else "csv"
    if isinstance(shard, ArrowPart):
        return ARROW_STREAM if shard.parts is None else ARROW_FILE
    if item.format in ("parquet", "json") or (item.format == "lines" and not adds_columns):
        return item.format
    if item.format == "jsonl":
        return "json"
    if item.format == "xlsx" and suffix_of(item.stored.name) == "xlsx":
        return check_format("FILE.xlsx")
    more = " with more columns" if item.format == "lines" else ""
    raise UsageError(
        f"{item.stored.name} cannot be written again in its own format{more}. "
        "Choose another with --output-format, such as jsonl.gz or parquet."
    )


def _stem(relative: str) -> str:
    name = split_suffix(relative)[0]
    return _PAGE_CODEC_SUFFIX.sub("", os.path.splitext(name)[0]) if format_of(name) else name


def _with_level(destination: Destination, kind: str, request: OutputRequest) -> Destination:
    codec = destination.page_codec if kind == "parquet" else destination.codec
    if request.level is None or codec not in LEVELS:
        return destination
    level = whole_number("compression_level", request.level, *LEVELS[codec])
    return replace(destination, level=level)
