"""What the commands that write a cleaned corpus share."""

import click

from twinsift._cli.options import Decorator

output: Decorator = click.option(
    "-o",
    "--output",
    metavar="FILE|FOLDER/",
    help="Write the kept rows here. A folder gets each input file under its own name.",
)
output_format: Decorator = click.option(
    "--output-format",
    metavar="EXT",
    help="Convert the files of a folder, as to parquet or jsonl.zst.  [default: each its own]",
)
compression_level: Decorator = click.option(
    "--compression-level",
    type=int,
    metavar="N",
    help="Higher is smaller and slower.  [default: gzip 2, zstd 1]",
)


def wrote(*paths: str | None) -> list[str]:
    """A line for a command's message that names the outputs, if there are any."""
    written = ["standard output" if path == "-" else path for path in filter(None, paths)]
    listed = " and ".join(filter(None, [", ".join(written[:-1]), *written[-1:]]))
    return [f"Wrote {listed}."] if written else []
