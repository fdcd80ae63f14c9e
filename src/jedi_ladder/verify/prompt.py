"""Turn a query into the tokens that a model reads."""

from datetime import date
from functools import lru_cache
from typing import Any

from jedi_ladder.errors import VerifierError
from jedi_ladder.verify.reader import Query

_SLOT = "JEDI-VIEW-GOES-HERE"


class Prompt:
    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise VerifierError(
                f"{tokenizer.name_or_path} has no chat template; use an instruction-tuned model"
            )
        self._tokenizer = tokenizer
        self.frame = lru_cache(16)(self._frame)

    def _frame(self, system: str) -> list[list[int]]:
        """The tokens before the user's text, and those after it."""
        frame = self._tokenizer.apply_chat_template(
            [{"role": "system", "content": system}, {"role": "user", "content": _SLOT}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            # Some templates print today's date, which would change every score overnight.
            strftime_now=date(2025, 1, 1).strftime,
        )
        return [self._tokenizer.encode(side, add_special_tokens=False) for side in frame.split(_SLOT)]

    def tokens(self, query: Query) -> list[int]:
        before, after = self.frame(query.system)
        # An answer that spells a control token must not be able to close the turn and give its own verdict.
        body = self._tokenizer.encode(
            query.text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        if query.most_tokens and len(body) > (room := query.most_tokens - len(before) - len(after)):
            body = body[: room // 2] + body[-(room // 2) :]
        return [*before, *body, *after]

    def opening(self, query: Query) -> list[int]:
        """The tokens that more text would leave as they are. The last word may yet grow."""
        return self.tokens(query)[: -len(self.frame(query.system)[1]) - 2]

    def first_token(self, word: str | int) -> int:
        return (
            word if isinstance(word, int) else int(self._tokenizer.encode(word, add_special_tokens=False)[0])
        )
