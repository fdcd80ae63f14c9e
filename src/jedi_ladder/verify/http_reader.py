"""A reader whose model is behind an OpenAI-compatible server that gives logprobs."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jedi_ladder.errors import RungError, VerifierError
from jedi_ladder.ladder.capability import cut_prompt, unable
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Json, Task
from jedi_ladder.verify.letters import MOST_LETTERS
from jedi_ladder.verify.reader import Logits, Query, Spellings

if TYPE_CHECKING:
    from jedi_ladder.ladder.upstream import Upstream

# Some servers scale logprobs by the temperature.
_ONE_TOKEN = {"max_tokens": 1, "temperature": 1, "logprobs": True, "top_logprobs": MOST_LETTERS}
# Servers write zero probability as -9999 or -3.4e38.
_FLOOR = -50.0
_SHORTEST_PIECE = 3
# Servers tokenize a message with its template, so text that spells a control token could close the turn.
# Only the common families' are changed, since any change to ordinary text would move a score.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|\w{1,40}\|>|/?(?:s|bos|eos|think|tool_\w{1,9}|(?:start|end)_of_\w{1,9}|extra_id_\d)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|THINK|AVAILABLE_TOOLS|TOOL_[A-Z]{1,9})\])"
)


class HttpReader:
    """It connects when it is first used, and again after `aclose`, so it can move between event loops."""

    def __init__(self, config: RungConfig) -> None:
        config.api_key()
        self.config = config
        self._upstream: Upstream | None = None

    @property
    def upstream(self) -> "Upstream":
        from jedi_ladder.ladder.upstream import Upstream

        self._upstream = self._upstream or Upstream(self.config)
        return self._upstream

    async def read(self, query: Query) -> Logits:
        text = _CONTROL_TOKEN.sub(r"\g<0> ", query.text)
        turns = [{"role": "system", "content": query.system}, {"role": "user", "content": text}]
        task = Task(turns, params=_ONE_TOKEN)
        if unfit := unable(self.config, task):
            raise unfit
        answer = await self.upstream.ask(task)
        if cut := cut_prompt(self.config, task, answer):
            raise cut
        values, prices = _pooled(_listed(answer.completion), query), self.config.prices
        return Logits(values, answer.usage, prices.of(answer.usage) if prices else None, remote=True)

    def anticipate(self, key: object, opening: Callable[[], Query]) -> None:
        """Reading ahead would be paid for twice."""

    async def aclose(self) -> None:
        upstream, self._upstream = self._upstream, None
        if upstream:
            await upstream.aclose()


def _listed(completion: Json) -> list[dict[str, Any]]:
    """The likeliest first tokens."""
    match completion:
        case {"choices": [{"logprobs": {"content": [{"top_logprobs": [*entries]}, *_]}}, *_]}:
            if listed := list(filter(_is_entry, entries)):
                return listed
    raise RungError("it gives no logprobs; use a model and a server that support top_logprobs")


def _is_entry(entry: object) -> bool:
    match entry:
        case {"token": str(), "logprob": int() | float()}:
            return True
    return False


def _spells(entry: dict[str, Any], option: Spellings) -> bool:
    """Without the tokenizer, a word's first token is any listed piece that begins it."""
    token = entry["token"]
    piece = len(token) >= _SHORTEST_PIECE
    return any(
        entry.get("id") == word
        if isinstance(word, int)
        else token == word or (piece and word.startswith(token))
        for word in option
    )


def _pooled(listed: list[dict[str, Any]], query: Query) -> list[float]:
    chances = [math.exp(min(max(entry["logprob"], _FLOOR), 0)) for entry in listed]
    found = [
        sum(chance for entry, chance in zip(listed, chances, strict=True) if _spells(entry, option))
        for option in query.options
    ]
    if max(found) <= math.exp(_FLOOR + 5):
        raise VerifierError(
            f"its likeliest first tokens, such as {listed[0]['token'][:20]!r}, hold none of the options; "
            "check the model, and turn its thinking off"
        )
    # An option that is not listed has no more than the lowest that is, nor than all that is left over.
    unlisted = min(*chances, max(1 - sum(chances), 1e-7))
    return [math.log(chance or unlisted) for chance in found]
