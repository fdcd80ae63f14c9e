"""Whole files that Jedi keeps: written atomically, stamped with a format version, known by their hash."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from jedi_ladder.errors import InputError

FORMAT = 1
FORMAT_KEY = "jedi_format"


def check_format(fields: Mapping[str, Any]) -> None:
    """Data with no version was written by someone else to the documented format, which is the first."""
    if (version := fields.get(FORMAT_KEY, FORMAT)) != FORMAT:
        raise InputError(f"it is in format {version}, and this Jedi reads format {FORMAT}; upgrade Jedi")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".new.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, fields: Mapping[str, Any]) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    with replacing(path) as scratch:
        scratch.write_bytes(orjson.dumps({FORMAT_KEY: FORMAT, **fields}, default=str, option=options))


def read_json(path: Path) -> dict[str, Any]:
    try:
        fields = orjson.loads(path.read_bytes())
        if not isinstance(fields, dict):
            raise InputError("it should hold one JSON object")
        check_format(fields)
    except (OSError, orjson.JSONDecodeError, InputError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    return fields


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    """A short, stable name for any JSON values."""
    return hashlib.sha256(orjson.dumps(parts, default=str, option=orjson.OPT_SORT_KEYS)).hexdigest()[:24]


def refuse_overwrite(out: Path, *inputs: Path) -> None:
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is also an input, and would be overwritten; give another --out")


def record_origin(out: Path, inputs: Mapping[str, Path], **settings: object) -> None:
    """Write beside `out` what it was made from: each input's name and hash, and the settings."""
    files = {
        role: {"file": path.name, "sha256": file_hash(path)}
        for role, path in inputs.items()
        if path.is_file()
    }
    write_json(
        out.with_name(f"{out.name}.origin.json"),
        {"jedi": version("jedi-ladder"), "inputs": files, **settings},
    )


def refuse_filled(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give a new --out")
