"""The settings that `jedi.toml` can hold."""

import os
import re
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config_file import read_settings
from jedi_ladder.ladder.log_config import LogConfig
from jedi_ladder.ladder.policy import DEFAULT_THRESHOLD
from jedi_ladder.ladder.rung import Prices
from jedi_ladder.store.schema import Section, validated

LADDER_MODEL = "jedi"
BUNDLED_VERIFIERS = ("evidence", "lm", "full")
JUDGE_PREFIX = "judge:"
EMBEDDED_MODELS = {
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("should be the name of an environment variable, never the key itself")
    return name


Price = Annotated[float, Field(ge=0)]
VariableName = Annotated[str, AfterValidator(_variable_name)]


def has_local_extra() -> bool:
    return all(find_spec(module) for module in ("torch", "transformers", "peft"))


class RungConfig(Section):
    name: str = Field(min_length=1)
    base_url: str | None = None
    in_process: bool = False
    model: str | None = None
    api_key_env: VariableName | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    cached_input_price: Price | None = None
    timeout: float = Field(default=300, gt=0)
    stall_timeout: float = Field(default=60, gt=0)
    cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    context_size: int | None = Field(default=None, gt=0)
    images: bool = True
    tools: bool = True
    stream_usage: bool = True
    int8: bool = False
    """In process, judge and decide in 8-bit integers, with a second copy of the model."""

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

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.name == LADDER_MODEL and type(self) is RungConfig:
            raise ValueError(f"is named {LADDER_MODEL!r}, which means the whole ladder; rename it")
        if self.in_process == bool(self.base_url):
            raise ValueError("needs either a base_url (here or in JEDI_ENDPOINTS) or in_process = true")
        if self.int8 and not self.in_process:
            raise ValueError("has int8, which only an in-process model takes; remove it")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("needs both input_price and output_price, or neither")
        if self.cached_input_price is not None and self.input_price is None:
            raise ValueError("needs input_price and output_price beside cached_input_price")
        return self

    @property
    def model_id(self) -> str:
        return self.model or self.name

    @property
    def prices(self) -> Prices | None:
        if self.input_price is None or self.output_price is None:
            return None
        return Prices(self.input_price, self.output_price, self.cached_input_price)

    def api_key(self) -> str | None:
        if not self.api_key_env:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            fault = "holds characters that no key has" if key else "is not set"
            raise ConfigError(f"{self.api_key_env} {fault}; export the key of rung {self.name!r} in it")
        return key


class ServedConfig(RungConfig):
    """A model that only verifies. It has no name but the model's, so a profile notices when that changes."""

    @model_validator(mode="before")
    @classmethod
    def _named(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        if not (model := fields.get("model")) or fields.get("name", model) != model:
            raise ValueError("needs a model, as its server knows it, and takes no name")
        return fields | {"name": model}


class JudgeConfig(ServedConfig):
    systemone: bool = False
    """Ask `/v1/systemone` one `noul` question, in place of reading a chat model's logprobs."""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if self.systemone and self.in_process:
            raise ValueError("has systemone, which needs a base_url; give one")
        return self


class VerifierServerConfig(ServedConfig):
    """The server of the verifier's language model. It is the operator's own, so it is free unless priced."""

    base_url: str
    in_process: Literal[False] = False
    input_price: Price | None = 0
    output_price: Price | None = 0
    timeout: float = Field(default=30, gt=0)


def _embedded_rungs() -> list[RungConfig]:
    return [RungConfig(name=name, model=model, in_process=True) for name, model in EMBEDDED_MODELS.items()]


def _distinct(rungs: list[RungConfig]) -> list[RungConfig]:
    for name, count in Counter(rung.name for rung in rungs).items():
        if count > 1:
            raise ValueError(f"has {count} named {name!r}; give each its own name")
    return rungs


Rungs = Annotated[list[RungConfig], Field(min_length=1), AfterValidator(_distinct)]
Threshold = Annotated[float, Field(ge=0, le=1)]


class LadderConfig(Section):
    """A further ladder. It takes the file's threshold and verifier unless it has its own."""

    rungs: Rungs
    threshold: Threshold | None = None
    verifier: str | None = Field(default=None, min_length=1)
    trust_verifier_code: bool | None = None
    verifier_server: VerifierServerConfig | None = None
    profile: str | None = None


class ServerConfig(Section):
    api_keys_env: VariableName = "JEDI_API_KEYS"
    max_body_mib: int = Field(default=32, gt=0)
    max_messages: int = Field(default=10_000, gt=0)
    max_in_flight: int = Field(default=512, gt=0)
    keep_alive: float = Field(default=2, gt=0)
    drain_timeout: int = Field(default=120, gt=0)


class Config(Section):
    threshold: Threshold = DEFAULT_THRESHOLD
    verifier: str = Field(default_factory=lambda: "full" if has_local_extra() else "evidence", min_length=1)
    trust_verifier_code: bool = False
    verifier_server: VerifierServerConfig | None = None
    judges: list[JudgeConfig] = Field(default_factory=list)
    run_code: bool = False
    profile: str | None = None
    decisions: str | None = None
    """The temperatures that `jedi decide --calibrate` wrote."""
    rungs: Rungs = Field(default_factory=_embedded_rungs)
    ladders: dict[str, LadderConfig] = Field(default_factory=dict)
    aliases: dict[str, str] = Field(default_factory=dict)
    server: ServerConfig = ServerConfig()
    log: LogConfig = LogConfig()

    @model_validator(mode="before")
    @classmethod
    def _served_verifier(cls, fields: Any) -> Any:
        served = isinstance(fields, dict) and fields.get("verifier_server")
        return {"verifier": "full"} | fields if served else fields

    @model_validator(mode="after")
    def _one_meaning_to_a_name(self) -> Self:
        known = {rung.name: rung for rung in self.rungs}
        for rung in (rung for ladder in self.ladders.values() for rung in ladder.rungs):
            if known.setdefault(rung.name, rung) != rung:
                raise ValueError(f"two different rungs are named {rung.name!r}; give each its own name")
        targets = [LADDER_MODEL, *self.ladders, *known]
        for name, count in Counter([*targets, *self.aliases]).items():
            if count > 1:
                raise ValueError(f"{name!r} names more than one ladder, rung or alias; rename one")
        for alias, target in self.aliases.items():
            if target not in targets:
                raise ValueError(f"alias {alias!r} points at {target!r}; choose from {', '.join(targets)}")
        return self

    def rung(self, name: str) -> RungConfig:
        for rung in self.rungs:
            if rung.name == name:
                return rung
        raise ConfigError(f"no rung is named {name!r}; choose from {', '.join(r.name for r in self.rungs)}")

    def judge(self, name: str) -> JudgeConfig:
        """The judge with this model, else the rung with this name."""
        for judge in (judges := self._possible_judges()):
            if judge.name == name:
                return judge
        names = ", ".join(dict.fromkeys(judge.name for judge in judges))
        raise ConfigError(f"there is no judge {name!r}; choose from {names}, or add it under [[judges]]")

    def _possible_judges(self) -> list[JudgeConfig]:
        return [*self.judges, *(JudgeConfig.model_construct(**dict(rung)) for rung in self.rungs)]

    def ladder(self, name: str) -> "Config":
        """The settings of one of `ladders`, as if it were the file's only ladder."""
        own = {key: value for key, value in self.ladders[name] if value is not None}
        if own.get("verifier", self.verifier) != self.verifier:
            own.setdefault("trust_verifier_code", False)
        own["judges"] = self._possible_judges()
        # A profile was fitted for the main ladder's rungs, so it is not handed down.
        return self.model_copy(update={"profile": None, "ladders": {}, "aliases": {}} | own)


def load_config(path: str | Path | None = None) -> Config:
    """The given file, else `./jedi.toml` if there is one, with the addresses of `JEDI_ENDPOINTS`."""
    fields, source = read_settings(path, BUNDLED_VERIFIERS)
    return validated(Config, fields, source, ConfigError)
