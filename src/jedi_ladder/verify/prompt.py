"""Turn a view into the tokens that a verifier model reads."""

from datetime import date
from typing import Any

from jedi_ladder.errors import VerifierError
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest
from jedi_ladder.verify.view import View

MAX_TOKENS = 2048
_SLOT = "JEDI-VIEW-GOES-HERE"


class Prompt:
    def __init__(self, tokenizer: Any, view: View) -> None:
        if not tokenizer.chat_template:
            raise VerifierError(
                f"{tokenizer.name_or_path} has no chat template; use an instruction-tuned model"
            )
        self._tokenizer, self._view = tokenizer, view
        frame = tokenizer.apply_chat_template(
            [{"role": "system", "content": view.system}, {"role": "user", "content": _SLOT}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            # Some templates print today's date, which would change every score overnight.
            strftime_now=date(2025, 1, 1).strftime,
        )
        self._before, self._after = (
            tokenizer.encode(x, add_special_tokens=False) for x in frame.split(_SLOT)
        )

    def tokens(self, task: Task, answer: Answer) -> list[int]:
        # An answer that spells a control token must not be able to close the turn and give its own verdict.
        body = self._tokenizer.encode(
            self._view.of(task, answer), add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        room = MAX_TOKENS - len(self._before) - len(self._after)
        if len(body) > room:
            body = body[: room // 2] + body[-(room // 2) :]
        return [*self._before, *body, *self._after]

    def verdict_token(self, word: str | int) -> int:
        """A verdict word may be several tokens long. Its first one stands for it."""
        return (
            word if isinstance(word, int) else int(self._tokenizer.encode(word, add_special_tokens=False)[0])
        )

    def fingerprint(self) -> str:
        """Changes with the view, the system prompt, the chat template or the tokenizer."""
        long = " ".join(f"step{number}" for number in range(900))
        task, whole = Task.of(long, "num"), Answer(long, "model", "length")
        short = self.tokens(Task.of("Name a colour.", "open"), Answer("Blue."))
        return digest(short, self._view.of(task, whole), self.tokens(task, whole))
