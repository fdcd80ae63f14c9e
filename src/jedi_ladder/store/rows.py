"""JSON Lines, a row at a time. A bad row is reported with its file and line, and the rest go on."""

import gzip
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar

import orjson

from jedi_ladder.errors import InputError
from jedi_ladder.store.files import FORMAT, FORMAT_KEY, check_format, replacing

T = TypeVar("T")
Fields = dict[str, Any]

MAX_ROW_CHARACTERS = 32 * 2**20
CSV_SUFFIXES = (".csv", ".tsv", ".txt")
PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True)
class BadRow:
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


Row = tuple[str, Fields] | BadRow
"""Where a row stands and its fields, or why it has none."""

Report = Callable[[BadRow], None]


def refuse(row: BadRow) -> None:
    """The report for files of which no row may be lost."""
    raise InputError(str(row))


def data_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_rows_name(out: Path) -> None:
    """Files are read by their names, so JSON Lines under another format's name could not be read back."""
    if data_suffix(out) in CSV_SUFFIXES + PARQUET_SUFFIXES:
        raise InputError(f"{out} would hold JSON Lines; give it a name that ends in .jsonl")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a UTF-8 file, gzipped if its name says so. `-` is standard input."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    source = sys.stdin.fileno() if str(path) == "-" else path
    try:
        # Undecodable bytes are carried along, so that they spoil their own row and not the file.
        with opener(source, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def check_utf8(text: str, path: Path) -> None:
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it may be UTF-16, or a workbook); save it as UTF-8")


def json_rows(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS), ""), 1):
            place = f"{path}:{number}"
            if number == 1:
                check_utf8(line, path)
                if line.strip() in ("[", "{"):
                    raise InputError(f"{path} is one JSON document; write one object to a line (JSON Lines)")
            if len(line) == MAX_ROW_CHARACTERS:
                raise InputError(f"{place}: a row may hold {MAX_ROW_CHARACTERS:,} characters; shorten it")
            if not line.strip():
                continue
            try:
                fields = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                yield BadRow(place, f"not JSON ({error.msg}); write one object to a line, in UTF-8")
                continue
            if isinstance(fields, dict):
                yield place, fields
            else:
                yield BadRow(place, "not a JSON object; write one object to a line")


def parse_rows(rows: Iterable[Row], parse: Callable[[Fields], T]) -> Iterator[T | BadRow]:
    """One result for each row, in order."""
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        place, fields = row
        try:
            check_format(fields)
            yield parse(fields)
        except InputError as error:
            yield BadRow(place, str(error))


def good_rows(rows: Iterable[Row], parse: Callable[[Fields], T], report: Report) -> Iterator[T]:
    for result in parse_rows(rows, parse):
        if isinstance(result, BadRow):
            report(result)
        else:
            yield result


def row_bytes(fields: Mapping[str, Any]) -> bytes:
    return orjson.dumps({**fields, FORMAT_KEY: FORMAT}, default=str, option=orjson.OPT_APPEND_NEWLINE)


@contextmanager
def writing_rows(path: Path) -> Iterator[Callable[[Mapping[str, Any]], object]]:
    """Write a whole file of rows, gzipped if its name says so. A failure leaves the old file as it was."""
    check_rows_name(path)
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with replacing(path) as scratch, opener(scratch, "wb") as file:
        yield lambda fields: file.write(row_bytes(fields))
