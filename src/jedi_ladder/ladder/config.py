"""`jedi.toml` and `JEDI_ENDPOINTS`."""

import json
import os
import re
import tomllib
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.policy import DEFAULT_THRESHOLD
from jedi_ladder.ladder.rung import Prices
from jedi_ladder.store.schema import Section, validated

LADDER_MODEL = "jedi"
BUNDLED_VERIFIERS = ("evidence", "lm", "full")
EMBEDDED_MODELS = {
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}
_ENDPOINTS_FORM = 'write a JSON object, cheapest first, such as {"small": "http://localhost:11434/v1"}'

Price = Annotated[float, Field(ge=0)]


def has_local_extra() -> bool:
    return all(find_spec(module) for module in ("torch", "transformers", "peft"))


class RungConfig(Section):
    name: str = Field(min_length=1)
    base_url: str | None = None
    in_process: bool = False
    model: str | None = None
    api_key_env: str | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    timeout: float = Field(default=300, gt=0)
    cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None

    @field_validator("base_url")
    @classmethod
    def _api_root(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if (
            parts.scheme not in ("http", "https")
            or not parts.hostname
            or parts.port == 0
            or " " in parts.netloc
        ):
            raise ValueError("should be a URL such as http://localhost:11434/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError("should hold no password or query; give a key through api_key_env")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError("should be the name of an environment variable, never the key itself")
        return name

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.name == LADDER_MODEL:
            raise ValueError(f"is named {LADDER_MODEL!r}, which means the whole ladder; rename it")
        if self.in_process == bool(self.base_url):
            raise ValueError("needs either a base_url (here or in JEDI_ENDPOINTS) or in_process = true")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("needs both input_price and output_price, or neither")
        return self

    @property
    def model_id(self) -> str:
        return self.model or self.name

    @property
    def prices(self) -> Prices | None:
        if self.input_price is None or self.output_price is None:
            return None
        return Prices(self.input_price, self.output_price)

    def api_key(self) -> str | None:
        if not self.api_key_env:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            fault = "holds characters that no key has" if key else "is not set"
            raise ConfigError(f"{self.api_key_env} {fault}; export the key of rung {self.name!r} in it")
        return key


def _embedded_rungs() -> list[RungConfig]:
    return [RungConfig(name=name, model=model, in_process=True) for name, model in EMBEDDED_MODELS.items()]


class Config(Section):
    threshold: float = Field(default=DEFAULT_THRESHOLD, ge=0, le=1)
    verifier: str = Field(default_factory=lambda: "full" if has_local_extra() else "evidence", min_length=1)
    trust_verifier_code: bool = False
    run_code: bool = False
    profile: str | None = None
    rungs: list[RungConfig] = Field(default_factory=_embedded_rungs, min_length=1)

    @field_validator("rungs")
    @classmethod
    def _distinct(cls, rungs: list[RungConfig]) -> list[RungConfig]:
        for name, count in Counter(rung.name for rung in rungs).items():
            if count > 1:
                raise ValueError(f"has {count} named {name!r}; give each its own name")
        return rungs

    def rung(self, name: str) -> RungConfig:
        for rung in self.rungs:
            if rung.name == name:
                return rung
        raise ConfigError(f"no rung is named {name!r}; choose from {', '.join(r.name for r in self.rungs)}")


def load_config(path: str | Path | None = None) -> Config:
    """The given file, else `./jedi.toml` if there is one, with the addresses of `JEDI_ENDPOINTS`."""
    file = Path(path or "jedi.toml")
    fields: dict[str, Any] = {}
    sources = []
    if path or file.exists():
        fields = _read_file(file)
        sources.append(str(file))
    if endpoints := os.environ.get("JEDI_ENDPOINTS", "").strip():
        fields["rungs"] = _with_endpoints(fields.get("rungs"), _read_endpoints(endpoints), file)
        sources.append("JEDI_ENDPOINTS")
    return validated(Config, fields, " with ".join(sources), ConfigError)


def _read_file(file: Path) -> dict[str, Any]:
    try:
        fields = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(
            f"cannot read {file}: {error.strerror}; check the path, or run `jedi init`"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f"{file} is not valid TOML in UTF-8: {error}; `jedi init` writes an example"
        ) from error
    # A folder is found from the file that names it, wherever the command runs.
    verifier = fields.get("verifier")
    if verifier and isinstance(verifier, str) and verifier not in BUNDLED_VERIFIERS:
        folder = file.parent / Path(verifier).expanduser()
        fields["verifier"] = str(folder) if folder.is_dir() else verifier
    return fields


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


def _with_endpoints(rungs: Any, endpoints: dict[str, str], file: Path) -> Any:
    if not rungs:
        return [{"name": name, "base_url": url} for name, url in endpoints.items()]
    if not isinstance(rungs, list) or not all(
        isinstance(r, dict) and isinstance(r.get("name"), str) for r in rungs
    ):
        return rungs  # validation names the fault
    if unknown := endpoints.keys() - {rung["name"] for rung in rungs}:
        raise ConfigError(
            f"JEDI_ENDPOINTS names {min(unknown)!r}, which is no rung in {file}; add it or correct it"
        )
    return [
        r | {"base_url": endpoints[r["name"]], "in_process": False} for r in rungs if r["name"] in endpoints
    ]
