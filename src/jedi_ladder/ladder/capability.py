"""What a rung cannot take: known from its settings, or seen in its reply."""

from jedi_ladder.errors import RungError, SkipError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Answer, Task

OVERFLOW_CODE = "context_length_exceeded"
# No server's context is smaller, so a lower count is not a prompt that was cut to fit.
_SMALLEST_CONTEXT = 500
_FEWEST_TOKENS_PER_WORD = 0.7


def overflow(context_size: int) -> SkipError:
    message = f"skipped: the prompt is over its context length of {context_size} tokens; shorten it"
    return SkipError(message, 400, code=OVERFLOW_CODE, param="messages")


def unable(rung: RungConfig, task: Task) -> SkipError | None:
    if not rung.tools and task.uses_tools:
        return SkipError("skipped: it does not take tools", 400, param="tools")
    if not rung.images and "image_url" in task.part_types:
        return SkipError("skipped: it does not take images", 400, param="messages")
    if rung.context_size and task.prompt_tokens >= rung.context_size:
        return overflow(rung.context_size)
    return None


def cut_prompt(rung: RungConfig, task: Task, answer: Answer) -> RungError | None:
    """Ollama answers a prompt that is too long by dropping part of it. Only its token count shows this."""
    read = answer.usage.input_tokens
    filled = rung.context_size and read >= rung.context_size - 1 and not answer.others
    short = _SMALLEST_CONTEXT <= read < len(task.text) / 5
    short = short and read < _FEWEST_TOKENS_PER_WORD * len(task.text[: 20 * read].split())
    if answer.usage.estimated or not (filled or short):
        return None
    message = f"it cut the prompt to {read} tokens; raise its context, or set its context_size"
    return RungError(message, 400, code=OVERFLOW_CODE, param="messages")
