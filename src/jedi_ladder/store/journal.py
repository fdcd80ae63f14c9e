"""A file of rows that only grows, for work that costs money: each row is saved as it arrives."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from jedi_ladder.errors import InputError
from jedi_ladder.store.rows import BadRow, Fields, check_rows_name, good_rows, json_rows, refuse, row_bytes


@contextmanager
def appending_rows(
    path: Path, recall: Callable[[Fields], object]
) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Show `recall` each row that is already there, then give a function that adds one."""
    check_rows_name(path)
    if path.suffix.lower() == ".gz":
        raise InputError(f"{path} grows row by row, and cannot be gzipped; give a name that ends in .jsonl")
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), blocking=False):
            if path.exists():
                _recover(path, recall)
            with path.open("ab") as file:

                def append(fields: Mapping[str, Any]) -> None:
                    file.write(row_bytes(fields))
                    file.flush()

                yield append
    except Timeout:
        raise InputError(f"another run is writing {path}; wait for it, or give another --out") from None


def _recover(path: Path, recall: Callable[[Fields], object]) -> None:
    """Drop the half row that a kill can leave at the end. Any other fault leaves the file untouched."""
    with path.open("r+b") as file:
        count, last = next(iter(deque(enumerate(file, 1), maxlen=1)), (0, b"\n"))
        unended = not last.endswith(b"\n")
        torn = False
        for row in json_rows(path):
            if (
                isinstance(row, BadRow)
                and unended
                and last.startswith(b"{")
                and row.place == f"{path}:{count}"
            ):
                torn = True
            else:
                list(good_rows([row], recall, refuse))
        if torn:
            file.truncate(file.seek(-len(last), os.SEEK_END))
        elif unended:
            file.write(b"\n")
