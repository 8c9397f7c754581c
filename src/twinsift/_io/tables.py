"""Our own reports, and small side tables such as labels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

import pyarrow as pa

from twinsift._io.fields import Wanted
from twinsift._io.formats import DELIMITERS
from twinsift._io.formulas import FormulaGuard
from twinsift._io.outputs import Destination
from twinsift._io.schemas import concatenated
from twinsift._io.writers import check_format, open_writer
from twinsift._settings.read import read_settings
from twinsift.errors import InputError

__all__ = ["check_format", "read_table", "table_writer", "write_table"]


@contextmanager
def table_writer(
    destination: Destination, schema: pa.Schema
) -> Iterator[Callable[[pa.Table | pa.RecordBatch], None]]:
    """Write a report piece by piece. No cell of it becomes a spreadsheet formula."""
    kind = check_format(destination.name)
    guard = FormulaGuard(destination.name, schema.names if kind in DELIMITERS else ())
    with open_writer(destination, kind, schema) as writer:

        def write(rows: pa.Table | pa.RecordBatch) -> None:
            table = rows if isinstance(rows, pa.Table) else pa.Table.from_batches([rows])
            writer.write(guard(table))

        yield write


def write_table(destination: Destination, table: pa.Table) -> None:
    """Write a whole report."""
    with table_writer(destination, table.schema) as write:
        write(table)


def read_table(
    data: object,
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    encoding: str | None = None,
) -> pa.Table:
    """These columns of a file in any tabular format, or of rows in memory, under the names given.

    Those of `optional` that the input lacks are left out. Cells of CSV are text; empty is null.
    """
    from twinsift._io.corpus import Corpus
    from twinsift._io.inputs import shards_of
    from twinsift._io.spool import Spool

    wanted = Wanted(columns=(*columns, *optional), optional=tuple(optional))
    # The usual error for a bad row offers --bad-rows, which does not reach a side table.
    settings = read_settings(encoding=encoding, skip_bad_rows=True)
    tables = []
    with closing(Spool(None)) as spool:
        corpus = Corpus(*shards_of(data, settings, wanted, spool, workers=1))
        for name, batch in corpus.named_batches():
            if batch.bad:
                first, unit = batch.bad[0], corpus.shards[0].unit
                raise InputError(f"{name}, {unit} {first.line}: {first.reason}.")
            tables.append(pa.table(batch.columns))
    return concatenated(tables)
