"""Tables that come with typed columns: a pandas DataFrame, and Parquet."""

import pandas as pd
import pyarrow as pa

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.tables.table import Table, check_size


def read_frame(frame: pd.DataFrame) -> Table:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    elif frame.index.inferred_type == "string" and "id" not in frame.columns:
        frame = frame.reset_index(names="id")
    headers = [".".join(filter(None, map(str, h))) if isinstance(h, tuple) else h for h in frame.columns]
    return Table.of(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), headers)


def read_parquet(data: bytes) -> Table:
    from pyarrow import parquet

    try:
        layout = parquet.read_metadata(pa.BufferReader(data))
        check_size(layout.num_rows, layout.num_columns)
        size = sum(layout.row_group(group).total_byte_size for group in range(layout.num_row_groups))
        limits.check_unpacked_size(size)
        # As dictionaries, a text that a million rows repeat can be measured before it is copied.
        schema = layout.schema.to_arrow_schema()
        texts = [field.name for field in schema if _is_text(field.type)]
        table = parquet.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read()
        table.validate(full=True)
        limits.check_unpacked_size(sum(map(_spelled_out_size, table.columns)))
        table = table.cast(schema)
        while any(pa.types.is_struct(field.type) and field.name != "metadata" for field in table.schema):
            table = table.flatten()
        frame = table.to_pandas(maps_as_pydicts="lossy")
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError("it is a Parquet file that is damaged or cut off. Export it again.") from error
    return read_frame(frame)


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _spelled_out_size(column: pa.ChunkedArray) -> int:
    from pyarrow import compute

    if not (pa.types.is_dictionary(column.type) and _is_text(column.type.value_type)):
        return int(column.nbytes)
    lengths = (compute.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(compute.sum(chunk).as_py() or 0 for chunk in lengths)
