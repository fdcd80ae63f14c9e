"""A rung that runs in this process, one request at a time, off the event loop."""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakValueDictionary

from jinja2 import TemplateError
from pydantic import BaseModel, Field

from jedi_ladder.errors import InputError, JediError, RungError, SkipError, first_line
from jedi_ladder.ladder.capability import overflow
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.replies import read_reply
from jedi_ladder.ladder.rung import Listener
from jedi_ladder.ladder.task import Answer, Task, content_text
from jedi_ladder.store.schema import validated

DEFAULT_TOKEN_CAP = 512
# No tokenizer packs more characters than this into an average token, so a longer prompt need not be counted.
CHARACTERS_PER_TOKEN = 20

_Show = Callable[[str], object]
_MODELS = WeakValueDictionary[str, Any]()
_LOADING = threading.Lock()


def shared_model(name: str) -> Any:
    """One copy of a model, for as long as a rung or a reader holds it. This blocks, and needs torch."""
    from jedi_ladder.ladder import hardware

    with _LOADING:
        if (model := _MODELS.get(name)) is None:
            device, dtype = hardware.pick_device()
            _MODELS[name] = model = hardware.load_causal_model(hardware.model_folder(name), dtype).to(device)
    return model


class _Sampling(BaseModel):
    temperature: float = Field(default=0, ge=0, le=2)
    top_p: float = Field(default=1, gt=0, le=1)
    seed: int | None = Field(default=None, ge=-(2**63), lt=2**63)
    stop: str | list[str] = []

    @property
    def stops(self) -> list[str]:
        return list(filter(None, [self.stop] if isinstance(self.stop, str) else self.stop))

    def settled(self, text: str) -> str:
        """The text without an end that may yet turn out to be a stop string, or half a character."""
        text = text.rstrip("\ufffd")
        return text[: max(0, len(text) - max(map(len, self.stops), default=0))]


class Embedded:
    def __init__(self, config: RungConfig) -> None:
        self._config = config
        self._worker = ThreadPoolExecutor(1, thread_name_prefix=config.name)
        self._loaded: tuple[Any, Any] | None = None

    async def ask(self, task: Task) -> Answer:
        answer = read_reply(await self._reply(task), task, self._config.model_id)
        assert answer is not None
        return answer

    async def stream(self, task: Task, hear: Listener) -> None:
        loop, drafts = asyncio.get_running_loop(), asyncio.Queue[str | None]()
        writing = loop.create_task(
            self._reply(task, lambda text: loop.call_soon_threadsafe(drafts.put_nowait, text))
        )
        writing.add_done_callback(lambda _: drafts.put_nowait(None))
        sent = 0
        try:
            while (text := await drafts.get()) is not None:
                if len(text) > sent:
                    hear([{"model": self._config.model_id, "choices": [{"delta": {"content": text[sent:]}}]}])
                    sent = len(text)
        finally:
            writing.cancel()
        reply = writing.result()
        (choice,) = reply["choices"]
        choice["delta"] = {"content": choice.pop("message")["content"][sent:]}
        hear([reply])

    async def _reply(self, task: Task, show: _Show | None = None) -> dict[str, Any]:
        sampling = _sampling(task)
        abandoned = threading.Event()
        try:
            return await asyncio.wrap_future(
                self._worker.submit(self._complete, task, sampling, abandoned, show)
            )
        except RungError:
            raise
        except (JediError, OSError, RuntimeError, TemplateError, ValueError) as error:
            raise RungError(f"it failed in process: {first_line(error)}") from error
        finally:
            abandoned.set()

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _load(self) -> tuple[Any, Any]:
        from jedi_ladder.ladder import hardware

        if self._loaded is None:
            name = self._config.model_id
            self._loaded = shared_model(name), hardware.load_tokenizer(hardware.model_folder(name))
        return self._loaded

    def _complete(
        self, task: Task, sampling: _Sampling, abandoned: threading.Event, show: _Show | None
    ) -> dict[str, Any]:
        import torch

        model, tokenizer = self._load()
        prompt, room = _prompt(task, tokenizer, model.config.max_position_embeddings)
        cap = min(task.token_cap or DEFAULT_TOKEN_CAP, room)
        deadline = time.monotonic() + self._config.timeout

        def written(tokens: Any) -> str:
            return str(tokenizer.decode(tokens[0, len(prompt) :], skip_special_tokens=True))

        def should_stop(tokens: Any, scores: Any, **_: Any) -> Any:
            if time.monotonic() > deadline:
                raise RungError(f"it timed out after {self._config.timeout:g} s; raise its timeout", 408)
            done = abandoned.is_set() or any(stop in written(tokens) for stop in sampling.stops)
            if show and not done:
                show(sampling.settled(written(tokens)))
            return torch.tensor([done], device=tokens.device)

        if sampling.seed is not None:
            torch.manual_seed(sampling.seed)
        randomness = {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": 0}
        inputs = torch.tensor([prompt], device=model.device)
        tokens = model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            max_new_tokens=cap,
            stopping_criteria=[should_stop],
            do_sample=sampling.temperature > 0,
            **(randomness if sampling.temperature > 0 else {}),
        )
        whole = text = written(tokens)
        for stop in sampling.stops:
            text = text.partition(stop)[0]
        count = tokens.shape[1] - len(prompt)
        ended = count < cap or text != whole or int(tokens[0, -1]) in tokenizer.all_special_ids
        return {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self._config.model_id,
            "choices": [{"message": {"content": text}, "finish_reason": "stop" if ended else "length"}],
            "usage": {
                "prompt_tokens": len(prompt),
                "completion_tokens": count,
                "total_tokens": tokens.shape[1],
            },
        }


def _sampling(task: Task) -> _Sampling:
    """Refuse what an in-process model cannot do. To ignore it would give a wrong reply."""
    params = {name: value for name, value in task.params.items() if value is not None}
    beyond = {
        "tools": task.uses_tools,
        "response_format": params.get("response_format", {"type": "text"}) != {"type": "text"},
        "n above 1": task.choices_wanted > 1,
        "logprobs": params.get("logprobs"),
        "images or audio": task.part_types - {"text"},
    }
    for feature, wanted in beyond.items():
        if wanted:
            raise SkipError(f"an in-process rung does not support {feature}; use a model server for it", 400)
    try:
        return validated(_Sampling, params)
    except InputError as error:
        raise RungError(str(error), 400) from None


def _prompt(task: Task, tokenizer: Any, context: int) -> tuple[list[int], int]:
    """The prompt's tokens, and the room that they leave for an answer."""
    roles = {"developer": "system"}
    messages = [
        {"role": roles.get(m["role"], m["role"]), "content": content_text(m.get("content"))}
        for m in task.messages
    ]
    if len(task.text) < context * CHARACTERS_PER_TOKEN:
        tokens = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        if len(tokens) < context:
            return tokens, context - len(tokens)
    raise overflow(context)
