"""Row groups that were encoded apart make one file, as Arrow and Polars read it."""

import io

import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from twinsift._io.write.parquet import ParquetWriter

TABLE = pa.Table.from_pylist(
    [
        {"n": n, "kind": "ab"[n % 2], "even": n % 2 == 0, "more": {"list": [n / 2] * (n % 3)}}
        for n in range(100)
    ]
).replace_schema_metadata({"licence": "CC0"})


def joined(rows, threads):
    writer = ParquetWriter(file := io.BytesIO(), TABLE.schema, "zstd", None, threads)
    for start in range(0, rows, 5):
        writer.write_table(TABLE.slice(start, 5))
    writer.close()
    return file


@pytest.mark.parametrize("lengths", [(2000, 5), (5, 2000, 2000, 5, 5)])
def test_each_row_group_has_a_dictionary_if_its_texts_are_short(lengths):
    tables = [pa.table({"id": ["a", "b"], "text": ["x" * n, "y" * n]}) for n in lengths]
    files = io.BytesIO(), io.BytesIO()
    for threads, file in enumerate(files, 1):
        writer = ParquetWriter(file, tables[0].schema, "zstd", None, threads)
        for table in tables:
            writer.write_table(table)
        writer.close()
    assert files[0].getvalue() == files[1].getvalue()
    assert pq.read_table(files[0]) == pa.concat_tables(tables)
    texts = map(pq.read_metadata(files[0]).row_group, range(len(lengths)))
    assert [group.column(1).has_dictionary_page for group in texts] == [n == 5 for n in lengths]


@pytest.mark.parametrize("rows", [0, 5, 100])
def test_the_file_is_the_one_that_arrow_would_write(rows):
    with pq.ParquetWriter(
        whole := io.BytesIO(), TABLE.schema, compression="zstd", write_page_index=False
    ) as writer:
        for start in range(0, rows, 5):
            writer.write_table(TABLE.slice(start, 5))
    ours = joined(rows, 3)
    assert ours.getvalue() == joined(rows, 1).getvalue()
    assert pq.read_table(ours).equals(pq.read_table(whole), check_metadata=True)
    assert polars.read_parquet(ours.getvalue()).to_dicts() == TABLE.to_pylist()[:rows]
    described = [pq.read_metadata(file).to_dict()["row_groups"] for file in (ours, whole)]
    assert described[0] == described[1]
