"""From `jedi.toml` and `JEDI_ENDPOINTS` to plain settings. Malformed ones are left for validation."""

import json
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jedi_ladder.errors import ConfigError

_ENDPOINTS_FORM = 'write a JSON object, cheapest first, such as {"small": "http://localhost:11434/v1"}'

Table = dict[str, Any]


def read_settings(path: str | Path | None, bundled_verifiers: Sequence[str]) -> tuple[Table, str]:
    """The settings, and the words for where they came from."""
    file = Path(path or "jedi.toml")
    fields: Table = {}
    sources = []
    if path or file.exists():
        fields = _read_file(file)
        sources.append(str(file))
        for ladder in [fields, *_named_ladders(fields).values()]:
            _find_folders(ladder, file.parent, bundled_verifiers)
        _spell_out_rungs(fields, file)
    if endpoints := os.environ.get("JEDI_ENDPOINTS", "").strip():
        _apply_endpoints(fields, _read_endpoints(endpoints), file)
        sources.append("JEDI_ENDPOINTS")
    return fields, " with ".join(sources)


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(
            f"cannot read {file}: {error.strerror}; check the path, or run `jedi init`"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f"{file} is not valid TOML in UTF-8: {error}; `jedi init` writes an example"
        ) from error


def _named_ladders(fields: Table) -> dict[str, Table]:
    ladders = fields.get("ladders")
    return (
        {name: t for name, t in ladders.items() if isinstance(t, dict)} if isinstance(ladders, dict) else {}
    )


def _rungs(ladder: Table) -> list[Table]:
    """The ladder's rungs that are tables with a name."""
    rungs = ladder["rungs"] if isinstance(ladder.get("rungs"), list) else []
    return [rung for rung in rungs if isinstance(rung, dict) and isinstance(rung.get("name"), str)]


def _find_folders(ladder: Table, home: Path, bundled_verifiers: Sequence[str]) -> None:
    """A folder is found from the file that names it, wherever the command runs."""
    for key in ("verifier", "profile", "decisions"):
        if (name := ladder.get(key)) and isinstance(name, str):
            folder = home / Path(name).expanduser()
            if key != "verifier" or (name not in bundled_verifiers and folder.is_dir()):
                ladder[key] = str(folder)


def _spell_out_rungs(fields: Table, file: Path) -> None:
    """A named ladder may give a rung by its name alone."""
    ladders = _named_ladders(fields)
    known = {rung["name"]: rung for ladder in [*ladders.values(), fields] for rung in _rungs(ladder)}
    for name, ladder in ladders.items():
        if isinstance(rungs := ladder.get("rungs"), list):
            if unknown := [rung for rung in rungs if isinstance(rung, str) and rung not in known]:
                raise ConfigError(f"ladder {name!r} names {unknown[0]!r}, which is no rung in {file}; add it")
            ladder["rungs"] = [known[rung] if isinstance(rung, str) else rung for rung in rungs]


def _read_endpoints(text: str) -> dict[str, str]:
    try:
        # As pairs, so that a name given twice is seen.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"JEDI_ENDPOINTS is not JSON ({error}); {_ENDPOINTS_FORM}") from error
    if not pairs or not isinstance(pairs, tuple) or not all(isinstance(url, str) for _, url in pairs):
        raise ConfigError(f"JEDI_ENDPOINTS does not map names to URLs; {_ENDPOINTS_FORM}")
    if len(dict(pairs)) < len(pairs):
        raise ConfigError("JEDI_ENDPOINTS gives one name twice; give each rung its own name")
    return dict(pairs)


def _apply_endpoints(fields: Table, endpoints: dict[str, str], file: Path) -> None:
    """Give the rungs their addresses. One with none goes, as does a ladder or alias left with nothing."""
    named = _named_ladders(fields)
    if not fields.get("rungs"):
        fields["rungs"] = [{"name": name} for name in endpoints]
    ladders = [fields, *named.values()]
    if any(not _rungs(ladder) or _rungs(ladder) != ladder["rungs"] for ladder in ladders):
        return
    names = {rung["name"] for ladder in ladders for rung in ladder["rungs"]}
    if unknown := endpoints.keys() - names:
        raise ConfigError(
            f"JEDI_ENDPOINTS names {min(unknown)!r}, which is no rung in {file}; add it or correct it"
        )
    for ladder in ladders:
        kept = (rung for rung in ladder["rungs"] if rung["name"] in endpoints)
        ladder["rungs"] = [rung | {"base_url": endpoints[rung["name"]], "in_process": False} for rung in kept]
    emptied = [name for name, ladder in named.items() if not ladder["rungs"]]
    for name in emptied:
        del fields["ladders"][name]
    if isinstance(aliases := fields.get("aliases"), dict):
        gone = [*emptied, *(names - endpoints.keys())]
        fields["aliases"] = {alias: target for alias, target in aliases.items() if target not in gone}
