"""One table from rows whose columns, and their types, differ."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from twinsift._arrow import from_strings, to_numpy, validity, whole
from twinsift._io.columns.cells import is_text, to_text
from twinsift._io.columns.python_values import python_values

_MISMATCH = (pa.ArrowException, ValueError, TypeError, OverflowError)


def typed_column(values: Sequence[Any]) -> pa.Array:
    """Python values under the type that they share, and otherwise as text."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values))
    # Arrow would quietly turn text into bytes, and booleans into numbers.
    if str not in kinds and (bool not in kinds or len(kinds) == 1):
        try:
            column = pa.array(values, from_pandas=True)
        except _MISMATCH:
            if kinds == {int} and all(0 <= (value or 0) < 2**64 for value in values):
                return pa.array(values, pa.uint64())
        else:
            if _storable(column.type):
                return column
    return from_strings(map(to_text, values))


def records_table(records: Sequence[Mapping[Any, Any]], first: Iterable[str] = ()) -> pa.Table:
    """A table with a column for each of `first`, and for every key that any record has."""
    keys = dict.fromkeys(itertools.chain(first, *records)) or {"text": None}
    columns = [typed_column([record.get(key) for record in records]) for key in keys]
    return pa.Table.from_arrays(columns, from_strings(map(str, keys)).to_pylist())


def common_schema(
    schemas: Iterable[pa.Schema], tables: Callable[[], Iterable[pa.Table]] | None = None
) -> pa.Schema:
    """Every column, in the order first seen, under a type that holds all of its values.

    Whether a double holds an int64, for one, depends on the values. `tables` gives the rows, and
    is called only in such a case. The column becomes text unless they show that all values fit.
    """
    distinct: list[pa.Schema] = []
    for schema in schemas:
        if schema not in distinct:
            distinct.append(schema)
    if len(distinct) == 1:
        fields = [field.with_type(_with_wide_indices(field.type)) for field in distinct[0]]
        return pa.schema(fields, distinct[0].metadata)
    kinds: dict[str, pa.DataType] = {}
    for field in itertools.chain(*distinct):
        kinds[field.name] = _common_type(kinds.get(field.name, field.type), field.type)
    unproven = {f.name for f in itertools.chain(*distinct) if _may_change(f.type, kinds[f.name])}
    if unproven and tables:
        unproven = _changed_columns(tables(), {name: kinds[name] for name in unproven})
    kinds |= dict.fromkeys(unproven, pa.large_string())
    return pa.schema({name: _with_wide_indices(kind) for name, kind in kinds.items()})


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """`table` under a schema from `common_schema`."""
    if table.schema == schema:
        return table
    present = set(table.column_names)
    columns = [
        converted(table[field.name], field.type)
        if field.name in present
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def concatenated(tables: Sequence[pa.Table]) -> pa.Table:
    """The rows of all of `tables`, of which there is at least one."""
    if all(table.schema == tables[0].schema for table in tables):
        joined = pa.concat_tables(tables)
        if all(map(_keeps_its_indices, joined.columns)):
            return joined
    schema = common_schema((table.schema for table in tables), lambda: tables)
    return pa.concat_tables(conformed(table, schema) for table in tables)


def converted(column: pa.Array | pa.ChunkedArray, kind: pa.DataType) -> Any:
    """A column under a type that is at least as wide as its own."""
    if column.type == kind:
        return column
    if is_text(kind) and not _cast_matches_to_text(column):
        return from_strings(map(to_text, python_values(column))).cast(kind)
    return column.cast(kind, safe=False)


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered, so that no column is lost."""
    unique: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        name = name if name.strip() else f"column_{place}"
        while name in unique:
            name = f"{name}_{place}"
        unique[name] = None
    return list(unique)


def _cast_matches_to_text(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether Arrow's quick cast to text gives what `to_text` does. Their exponents differ."""
    if column.type != pa.float64():
        return is_text(column.type) or pa.types.is_integer(column.type)
    array = whole(column)
    sizes = np.abs(to_numpy(array)[validity(array)])
    return bool(((sizes == 0) | (sizes >= 1e-4) & (sizes < 1e9)).all())


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second:
        return first
    if pa.uint64() in (first, second) and pa.null() not in (first, second):
        return pa.large_string()
    try:
        schemas = [pa.schema({"": first}), pa.schema({"": second})]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except _MISMATCH:
        return pa.large_string()


def _may_change(own: pa.DataType, common: pa.DataType) -> bool:
    """Whether some value of the type `own` would be rounded, or overflow, under `common`."""
    return any(_leaf_may_change(*pair) for pair in _leaves(own, common))


def _leaf_may_change(own: pa.DataType, common: pa.DataType) -> bool:
    if own == common or is_text(common):
        return False
    if pa.types.is_integer(own):
        return bool(own.bit_width == 64)
    return bool(pa.types.is_decimal(own) or pa.types.is_temporal(own))


def _leaves(own: pa.DataType, common: pa.DataType) -> Iterator[tuple[pa.DataType, pa.DataType]]:
    """The pairs of plain types at the same places within two types."""
    if pa.types.is_dictionary(own) and pa.types.is_dictionary(common):
        yield from _leaves(own.value_type, common.value_type)
    elif own.num_fields and common.num_fields:
        by_name = pa.types.is_struct(own) and pa.types.is_struct(common)
        for place in range(own.num_fields):
            field = own.field(place)
            found = common.get_field_index(field.name) if by_name else -1
            yield from _leaves(field.type, common.field(place if found < 0 else found).type)
    else:
        yield own, common


def _changed_columns(tables: Iterable[pa.Table], kinds: Mapping[str, pa.DataType]) -> set[str]:
    """The columns that have a value which their type in `kinds` does not hold."""
    changed: set[str] = set()
    for table in tables:
        for name in (kinds.keys() - changed) & set(table.column_names):
            if not _fits(table[name], kinds[name]):
                changed.add(name)
        if len(changed) == len(kinds):
            break
    return changed


def _fits(column: pa.ChunkedArray, kind: pa.DataType) -> bool:
    # Arrow's safe cast lets a decimal be rounded to a float.
    pairs = _leaves(column.type, kind)
    if any(pa.types.is_decimal(own) and pa.types.is_floating(common) for own, common in pairs):
        return False
    try:
        column.cast(kind, safe=True)
    except _MISMATCH:
        return False
    return True


def _with_wide_indices(kind: pa.DataType) -> pa.DataType:
    """`kind`, with room in its dictionaries for the values of any number of batches together."""
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    fields = [kind.field(place) for place in range(kind.num_fields)]
    wide = [field.with_type(_with_wide_indices(field.type)) for field in fields]
    if wide == fields:
        return kind
    if pa.types.is_map(kind):
        return pa.map_(*wide[0].type)
    if pa.types.is_struct(kind):
        return pa.struct(wide)
    if pa.types.is_large_list(kind):
        return pa.large_list(wide[0])
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(wide[0], kind.list_size)
    return pa.list_(wide[0]) if pa.types.is_list(kind) else kind


def _keeps_its_indices(column: pa.ChunkedArray) -> bool:
    """Whether the chunks can be joined under their own type, as those of one data frame can."""
    if not pa.types.is_dictionary(column.type):
        return bool(_with_wide_indices(column.type) == column.type)
    return all(chunk.dictionary.equals(column.chunk(0).dictionary) for chunk in column.chunks)


def _storable(kind: pa.DataType, depth: int = 0) -> bool:
    """Parquet has no object without fields, and Arrow's files no very deep ones."""
    if depth > 30 or (pa.types.is_struct(kind) and not kind.num_fields):
        return False
    return all(_storable(kind.field(place).type, depth + 1) for place in range(kind.num_fields))
