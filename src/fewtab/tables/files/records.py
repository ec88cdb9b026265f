"""Tables whose columns come named: DataFrames, Parquet and JSON lines."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fewtab.errors import FewtabError
from fewtab.tables.files.cells import cell_text
from fewtab.tables.files.inline import from_json
from fewtab.tables.files.limits import MAX_CELLS, FileBudget, TooLargeError, decoding
from fewtab.tables.table import Table

_NOT_SPACE = re.compile(r"\S")


def _from_columns(levels: Sequence[Sequence[object]], columns: Sequence[Sequence[str]]) -> Table:
    header = [tuple(map(cell_text, level)) for level in levels]
    return Table((*header, *zip(*columns, strict=True)), header_rows=len(header))


def from_frame(frame: Any) -> Table:
    """A pandas DataFrame as text. An index that is named, or holds more than row numbers, becomes a column."""
    FileBudget().charge(cells=frame.size)
    if any(frame.index.names) or (len(frame) and frame.index.dtype.kind not in "iu"):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    columns = []
    for _, column in frame.items():
        if str(column.dtype).lower() == "float32":  # as a Python float, its 0.1 would be 0.10000000149
            column = column.astype(str).where(column.notna()).astype(float)
        columns.append(["" if gap else cell_text(v) for v, gap in zip(column.tolist(), column.isna(), strict=True)])
    if type(frame.columns).__name__ == "RangeIndex":  # pandas numbered them, so they have no names
        return _from_columns([], columns)
    return _from_columns([frame.columns.get_level_values(level) for level in range(frame.columns.nlevels)], columns)


def _characters(array: Any) -> int:
    """How many characters an Arrow array holds once its dictionaries are expanded."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.ExtensionArray):
        return _characters(array.storage)
    if isinstance(array, pa.StructArray):
        return sum(len(array) * len(f.name) + _characters(v) for f, v in zip(array.type, array.flatten(), strict=True))
    if pa.types.is_nested(array.type):
        return _characters(array.values)
    is_encoded = isinstance(array, pa.DictionaryArray)
    values = array.dictionary if is_encoded else array
    if values.type in (pa.string(), pa.large_string()):
        lengths = pc.utf8_length(values)
    elif values.type in (pa.binary(), pa.large_binary()):
        lengths = pc.binary_length(values)
    else:
        return 0 if pa.types.is_primitive(values.type) else values.nbytes
    return pc.sum(lengths.take(array.indices) if is_encoded else lengths).as_py() or 0


def _parquet_batches(content: bytes, budget: FileBudget) -> Iterator[Any]:
    """A Parquet file's record batches, each charged before its repeated values are expanded."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(content))
    for index in range(metadata.num_row_groups):
        group = metadata.row_group(index)
        chunks = [group.column(column) for column in range(group.num_columns)]
        for column, chunk in enumerate(chunks):
            count = max(chunk.num_values, group.num_rows, 0)
            budget.charge(count, count * max(metadata.schema.column(column).length, 0))
            budget.charge_unpacked(max(chunk.total_uncompressed_size, 0))
        encoded = [chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page]
        file = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=encoded)
        # With prefix encoding, each value may repeat the whole of the one before.
        has_prefixes = any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in chunks)
        for batch in file.iter_batches(16 if has_prefixes else 1 << 18, [index], use_threads=False):
            batch.validate(full=True)
            budget.charge(characters=sum(map(_characters, batch.columns)))
            yield batch


def _column_texts(name: str, column: Any) -> list[str]:
    import pyarrow as pa

    if isinstance(column, pa.DictionaryArray):
        column = column.dictionary_decode()
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    with decoding(f"value in column {name!r}"):
        return [cell_text(value) for value in column.to_pylist()]


def read_parquet(content: bytes, budget: FileBudget) -> list[Table]:
    """One table of the file's columns; or, for a shard of a corpus, the tables that it stores."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from fewtab.tables.arrow import TABLE_FIELDS, from_row

    with decoding("Parquet file"):
        schema = pq.read_schema(pa.BufferReader(content))
        batches = _parquet_batches(content, budget)
        if all(field.name in schema.names for field in TABLE_FIELDS):
            return [from_row(row) for batch in batches for row in batch.to_pylist()]
        index = (schema.pandas_metadata or {}).get("index_columns", ())
        names = ["" if name.startswith("__index_level_") else name for name in schema.names]
        kept = [i for i, field in enumerate(schema) if names[i] == field.name or not pa.types.is_integer(field.type)]
        columns: dict[int, list[str]] = {i: [] for i in sorted(kept, key=lambda i: schema.field(i).name not in index)}
        for batch in batches:
            for i, texts in columns.items():
                texts += _column_texts(names[i], batch.column(i))
        return [_from_columns([[names[i] for i in columns]], list(columns.values()))]


def _json_values(text: str) -> list[Any]:
    """The values of JSON lines, or the items of a JSON array."""
    if text.count(",") > MAX_CELLS:  # they would take gigabytes before they are charged
        raise TooLargeError(f"it is past the limit of {MAX_CELLS:,} cells")
    decoder = json.JSONDecoder(parse_float=str)  # keeps 1.50 as it is written
    values, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise FewtabError(f"line {error.lineno}: not JSON: {error.msg}") from error
    whole = values[0] if len(values) == 1 else None
    return whole if isinstance(whole, list) and all(isinstance(item, list | dict) for item in whole) else values


def read_json_lines(text: str, budget: FileBudget) -> list[Table]:
    """Lines, or one array, of records, of rows under a header row, or of inline tables as `extract` prints them."""
    with decoding("JSON file"):  # nesting past the stack's depth, or an integer of thousands of digits
        values = _json_values(text)
        if all(isinstance(item, dict) and isinstance(item.get("rows"), list) and "header" in item for item in values):
            return [from_json(value, budget) for value in values]
        if all(isinstance(value, list) for value in values):
            return [from_json({"header": values[0], "rows": values[1:]}, budget)]
        for number, value in enumerate(values, 1):
            if not isinstance(value, dict):
                raise FewtabError(f"record {number} is not a JSON object")
        names = list(dict.fromkeys(name for value in values for name in value))
        budget.charge(len(values) * len(names), len(text))
        return [_from_columns([names], [[cell_text(value.get(name)) for value in values] for name in names])]
