"""Read a chat completion as real servers write it, with anything null, absent or oddly named."""

from typing import Any

from jedi_ladder.ladder.task import Answer, Task, Usage, content_text, estimate_tokens, standard_finish
from jedi_ladder.ladder.thinking import split_thinking


def error_message(body: object) -> str:
    """The message of an error body, which may be flat or nested."""
    while isinstance(body, dict) and (
        inner := body.get("error") or body.get("message") or body.get("detail")
    ):
        body = inner
    return " ".join(str(body).split())


def read_reply(body: Any, task: Task, model: str) -> Answer | None:
    """The first choice as an answer, if there is one. `body` is put into OpenAI's form and kept with it."""
    choices = body.get("choices") if isinstance(body, dict) else None
    if not choices or not isinstance(choices, list) or not all(map(_has_message, choices)):
        return None
    for index, choice in enumerate(choices):
        choice.setdefault("index", index)
        choice["message"].setdefault("role", "assistant")
        # A whole JSON body did not lose its end on the way, so silence here means done.
        choice["finish_reason"] = standard_finish(str(choice.get("finish_reason") or "stop"))
        if isinstance(content := choice["message"].get("content"), list):
            choice["message"]["content"] = content_text(content)

    message = choices[0]["message"]
    written, refusal = content_text(message.get("content")), content_text(message.get("refusal"))
    calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    thought = content_text(message.get("reasoning_content") or message.get("reasoning"))
    return Answer(
        text=split_thinking(written)[1] or refusal,
        model=model,
        finish=choices[0]["finish_reason"],
        tool_calls=calls,
        refused=bool(refusal),
        usage=_usage(body.get("usage"), task, thought + written + refusal + str(calls or "")),
        completion=body,
    )


def _has_message(choice: object) -> bool:
    if not isinstance(choice, dict) or not isinstance(choice.get("message"), dict):
        return False
    calls = choice["message"].get("tool_calls") or []
    return isinstance(calls, list) and all(isinstance(call, dict) for call in calls)


def _usage(usage: Any, task: Task, output: str) -> Usage:
    match usage:
        case {"prompt_tokens": int(read), "completion_tokens": int(written)} if read + written > 0:
            return Usage(read, written)
    return Usage(estimate_tokens(task.text), estimate_tokens(output), estimated=True)
