"""One rung's stream as it arrives: held back and watched, or passed on to the client."""

from collections.abc import Callable

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.draft import Draft
from jedi_ladder.ladder.loops import WINDOW, is_looping
from jedi_ladder.ladder.replies import read_reply
from jedi_ladder.ladder.rung import Chunk, Listener
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.ladder.thinking import split_thinking

_LOOK_EVERY = 200


class LoopError(RungError):
    """A rung was cut short because it began to repeat itself."""


class Reading:
    """`show` gets the chunks of a live stream, and `anticipate` the visible text of a held one."""

    def __init__(
        self, task: Task, show: Listener | None, anticipate: Callable[[str], None] | None, cuts_loops: bool
    ) -> None:
        self.draft = Draft(task.choices_wanted)
        self.shown = False
        self._task, self._show, self._anticipate, self._cuts_loops = task, show, anticipate, cuts_loops
        self._opening: list[Chunk] = []
        self._next_look = _LOOK_EVERY

    def hear(self, chunks: list[Chunk]) -> None:
        chunks = self.draft.add(chunks)
        if self._show and self.shown:
            self._show(chunks)
        elif self._show:
            # Until there is something to read, another rung's answer can still take this one's place.
            self._opening += chunks
            latest = (choice.written[-len(chunks) - 1 :] for choice in self.draft.choices.values())
            if any(text.strip() for texts in latest for text in texts):
                self.shown = True
                self._show(self._opening)
        elif (size := sum(choice.size for choice in self.draft.choices.values())) >= self._next_look:
            # Each look reads the whole text, so a long one is looked at less often.
            self._next_look = size + max(_LOOK_EVERY, size // 50)
            self._look()

    def _look(self) -> None:
        for choice in self.draft.choices.values():
            if self._cuts_loops and not choice.finish and is_looping("".join(choice.written[-WINDOW:])):
                raise LoopError("it began to repeat itself, and was cut short")
        if self._anticipate and 0 in self.draft.choices:
            self._anticipate(split_thinking(self.draft.choices[0].content)[1])

    def answer(self, model: str) -> Answer | None:
        """What has arrived, which is marked as cut off unless the rung said that it had finished."""
        return read_reply(self.draft.completion(), self._task, model)
