"""The `[log]` table of `jedi.toml`, and the address of the log's database."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, field_validator

from jedi_ladder.errors import ConfigError
from jedi_ladder.store.schema import Section

URL_VARIABLE = "JEDI_LOG_URL"
_HOSTS = re.compile(r"(?:\[[^]]*\]|:\d+\b|[^:/?[])*+(?:[/?]|$)")


@dataclass(frozen=True)
class Address:
    """A SQLite file or a PostgreSQL server. Only `shown`, which holds no password, may be printed."""

    shown: str
    postgres_url: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, url: str) -> "Address":
        scheme, is_url, rest = url.strip().partition("://")
        if not is_url and scheme and not re.search("password=|:.*@", scheme):
            return cls(str(Path(scheme).expanduser().absolute()))
        if scheme == "sqlite" and rest.startswith("/"):
            return cls.of(rest[1:])
        if scheme.partition("+")[0] not in ("postgres", "postgresql"):
            raise ConfigError(
                "the log's URL is of no known kind; give a file's path or postgresql://user@host/database"
            )
        login, _, place = rest.rpartition("@")
        # The driver would take part of such a password for a host or a port, and quote it in errors.
        if set(login) & set("@/") or not _HOSTS.match(place):
            raise ConfigError(
                "the log's URL is malformed; write postgresql://user:password@host:port/database, "
                "with %40 for @ and %2F for / in the password"
            )
        return cls(f"postgresql://{place.partition('?')[0]}", f"postgresql://{rest}")


class LogConfig(Section):
    enabled: bool = True
    url: SecretStr = Field(default=SecretStr("jedi-log.sqlite"), strict=False)
    text: bool = False
    keep_days: float | None = Field(default=None, gt=0)
    audit_share: float = Field(default=0, ge=0, le=1)
    level: Literal["info", "warning"] = "info"

    @field_validator("url")
    @classmethod
    def _usable(cls, url: SecretStr) -> SecretStr:
        Address.of(url.get_secret_value())
        return url

    @property
    def address(self) -> Address:
        return Address.of(os.environ.get(URL_VARIABLE, "").strip() or self.url.get_secret_value())
