"""The reader for a rung or a judge: any chat model, in this process or behind a server."""

import asyncio
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from jedi_ladder.errors import ConfigError, JediError, RungError, first_line
from jedi_ladder.ladder.capability import overflow
from jedi_ladder.ladder.config import RungConfig, has_local_extra
from jedi_ladder.ladder.connect import LOCAL_REMEDY
from jedi_ladder.verify.http_reader import HttpReader
from jedi_ladder.verify.letters import SYSTEM
from jedi_ladder.verify.reader import Logits, Query, Reader

if TYPE_CHECKING:
    from jedi_ladder.verify.local_reader import LocalReader


class ModelReader(Reader, Protocol):
    async def aclose(self) -> None: ...


def open_reader(config: RungConfig) -> ModelReader:
    """Nothing is called or loaded until the first reading."""
    if not config.in_process:
        return HttpReader(config)
    if not has_local_extra():
        raise ConfigError(f"{config.name!r} runs in process, which needs torch; {LOCAL_REMEDY}")
    return _InProcess(config)


class _InProcess:
    def __init__(self, config: RungConfig) -> None:
        self._config = config
        self._reader: LocalReader | None = None
        self._loading = threading.Lock()

    def _load(self) -> "LocalReader":
        """A load that outlasts its request is kept for the next."""
        from jinja2 import TemplateError

        try:
            with self._loading:
                self._reader = self._reader or self._new_reader()
        except (JediError, OSError, RuntimeError, TemplateError) as error:
            raise RungError(f"it failed in process: {first_line(error)}") from error
        return self._reader

    def _new_reader(self) -> "LocalReader":
        import torch

        from jedi_ladder.ladder import hardware
        from jedi_ladder.ladder.embedded import shared_model
        from jedi_ladder.verify.local_reader import LocalReader

        name, int8 = self._config.model_id, self._config.int8
        folder = hardware.model_folder(name)
        # Rounding replaces a model's layers, so it is not done to the copy that writes answers.
        model = hardware.load_causal_model(folder, torch.float32) if int8 else shared_model(name)
        self._held = model  # the shared copy lasts only while something holds it
        reader = LocalReader(model, hardware.load_tokenizer(folder), SYSTEM, int8=int8)
        reader.context = min(reader.context, self._config.context_size or reader.context)
        return reader

    async def read(self, query: Query) -> Logits:
        from jedi_ladder.ladder.embedded import CHARACTERS_PER_TOKEN

        reader = self._reader or await asyncio.to_thread(self._load)
        if len(query.text) > reader.context * CHARACTERS_PER_TOKEN:
            raise overflow(reader.context)
        return await reader.read(query)

    def anticipate(self, key: object, opening: Callable[[], Query]) -> None:
        """A judge's text is not known until the answer is whole."""

    async def aclose(self) -> None:
        pass
