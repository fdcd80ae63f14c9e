"""Rows from JSON Lines, CSV or Parquet, with columns found by name as people spell them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from jedi_ladder.errors import InputError
from jedi_ladder.store.rows import (
    CSV_SUFFIXES,
    MAX_ROW_CHARACTERS,
    PARQUET_SUFFIXES,
    BadRow,
    Fields,
    Row,
    check_utf8,
    data_suffix,
    json_rows,
    open_text,
)

Columns = Mapping[str, Sequence[str]]
"""Each column's own name, and the other names that it goes by."""

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def pick(fields: Fields, columns: Columns) -> Fields:
    """The wanted columns that have a value. A column's own name wins over its others, even if empty."""
    given: dict[str, list[str]] = {}
    for key in fields:
        given.setdefault(plain_name(key), []).append(key)
    picked = {}
    for name, others in columns.items():
        keys = given.get(name) or [key for other in others for key in given.get(other, ())]
        value = fields[keys[0]] if keys else None
        if any(fields[key] != value for key in keys[1:]):
            raise InputError(
                f"{' and '.join(map(repr, keys))} could each be the {name}; rename one to {name!r}"
            )
        if value.strip() if isinstance(value, str) else value is not None:
            picked[name] = value
    return picked


def table_rows(path: Path, header_has: Sequence[str]) -> Iterator[Row]:
    """A CSV's header is its first row with one of the names in `header_has`."""
    suffix = data_suffix(path)
    if suffix in CSV_SUFFIXES:
        return _csv_rows(path, header_has)
    if suffix in PARQUET_SUFFIXES:
        return _parquet_rows(path)
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a workbook; save its sheet as CSV in UTF-8")
    return json_rows(path)


def _find_header(lines: Sequence[str], header_has: Sequence[str], path: Path) -> tuple[int, str]:
    """The header's line and separator. A title may be one of the names too, so several columns beat one."""
    found = [
        (len(cells) == 1, index, -len(cells), separator)
        for index, line in enumerate(lines)
        for separator in _SEPARATORS
        for cells in [list(filter(None, map(plain_name, next(csv.reader([line], delimiter=separator), []))))]
        if set(cells) & set(header_has)
    ]
    if not found:
        raise InputError(f"{path} has no header row with a {header_has[0]!r} column; add one")
    first = min(index for _, index, _, _ in found)
    _, index, _, separator = min(place for place in found if place[1] <= first + 3)
    return index, separator


def _csv_rows(path: Path, header_has: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    with open_text(path) as file:
        top = list(islice(file, _LINES_ABOVE_HEADER))
        check_utf8("".join(top), path)
        skipped, separator = _find_header(top, header_has, path)
        reader = csv.reader(
            chain(top[skipped:], file), delimiter=separator, strict=True, skipinitialspace=True
        )
        header: list[str] = []
        while True:
            place = f"{path}:{skipped + reader.line_num + 1}"
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if not header:
                    raise InputError(
                        f"{place}: the header cannot be read ({error}); check its quotes"
                    ) from error
                through = skipped + reader.line_num
                yield BadRow(
                    place, f"a quote is out of place, which spoils the rows to line {through} ({error})"
                )
                continue
            if not header:
                header = _distinct(cells, place)
            elif any(map(str.strip, cells[len(header) :])):
                yield BadRow(
                    place, f"it has more cells than the header; put quotes around text with {separator!r}"
                )
            elif any(map(str.strip, cells)) and cells != header:
                yield place, dict(zip(header, cells, strict=False))


def _distinct(header: list[str], place: str) -> list[str]:
    names = list(filter(None, map(plain_name, header)))
    if len(set(names)) < len(names):
        raise InputError(f"{place}: two columns have the same name; rename one")
    return header


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(1024))
            for number, fields in enumerate(rows, 1):
                yield f"{path}:{number}", fields
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from error
