"""The soak's upstream. A request's number and a rung's name fix the answer, and the trouble with it."""

import asyncio
import random

import orjson
from aiohttp import web
from loopback import DONE, USAGE, completion, event, json_reply, open_stream

RUNGS = ("small", "middle", "large")
FAULTY_SHARE = 0.2
CONTEXT_SIZE = 4096
_OVERFLOW = f"This model's maximum context length is {CONTEXT_SIZE} tokens"
# These come in place of an answer.
REFUSALS = {
    "500": lambda: json_reply({"error": {"message": "broken"}}, 500),
    "429": lambda: json_reply({"error": {"message": "slow down"}}, 429, {"retry-after-ms": "20"}),
    "401": lambda: json_reply({"error": {"message": "bad key"}}, 401),
    "overflow": lambda: json_reply({"error": {"message": _OVERFLOW}}, 400),
    "flat overflow": lambda: json_reply({"object": "error", "message": _OVERFLOW}, 500),
    "error with 200": lambda: json_reply({"error": {"message": "busy"}}),
    "html": lambda: web.Response(text="<html>\nSign in</html>", content_type="text/html"),
    "html 502": lambda: web.Response(text="<html>Bad gateway</html>", status=502, content_type="text/html"),
}
# These leave no answer, or only part of one.
BREAKS = ("hang", "stall", "drop", "error event", "no finish", "odd finish", "loop", "only thinking", "empty")
# This answer looks whole. Only its token count shows that the server dropped part of the prompt.
CUT_PROMPT = "cut prompt"
# These are odd ways to give the right answer.
QUIRKS = (
    "comments",
    "no usage",
    "parts",
    "closing tag",
    "end_turn",
    "no index",
    "one index",
    "ignores stream",
)


def fault(number: int, rung: str) -> str | None:
    dice = random.Random(f"{number} {rung}")
    return dice.choice([*REFUSALS, *BREAKS, CUT_PROMPT, *QUIRKS]) if dice.random() < FAULTY_SHARE else None


def answer(number: int, rung: str) -> str:
    return f"This is {rung}. A tag such as `</think>` is only text. So {number} + 1 = {number + 1}."


def content(number: int, rung: str) -> str:
    """All that the rung writes as its content."""
    text = answer(number, rung)
    odd = {
        "closing tag": f"hm</think>{text}",
        "only thinking": f"<think>{text}",
        "loop": text * 40,
        "empty": "",
    }
    return odd.get(fault(number, rung), text)


def arguments(number: int, rung: str) -> list[str]:
    return [orjson.dumps({"request": number, "rung": rung, "call": n}).decode() for n in range(2)]


def _usage(trouble: str | None) -> dict | None:
    filled = {"prompt_tokens": CONTEXT_SIZE, "completion_tokens": 30}
    return {"no usage": None, CUT_PROMPT: filled}.get(trouble, USAGE)


async def reply(request: web.Request) -> web.StreamResponse:
    body = orjson.loads(await request.read())
    number, rung = int(body["user"]), body["model"]
    trouble, text = fault(number, rung), content(number, rung)
    if trouble in REFUSALS:
        return REFUSALS[trouble]()
    if trouble == "hang":
        await asyncio.sleep(3600)
    calls = [
        {"id": f"call_{n}", "type": "function", "function": {"name": "f", "arguments": given}}
        for n, given in enumerate(arguments(number, rung))
        if body.get("tools") and trouble not in BREAKS
    ]
    finishes = {"odd finish": "abort", "end_turn": "end_turn", "loop": "length", "only thinking": "length"}
    finish = finishes.get(trouble, "tool_calls" if calls else "stop")
    if body.get("stream") and trouble != "ignores stream":
        pieces = _events(text, calls, finish, trouble)
    else:
        written = (
            [{"type": "text", "text": part} for part in (text[:9], text[9:])] if trouble == "parts" else text
        )
        whole = completion(written, finish, tool_calls=calls or None)
        if trouble not in ("stall", "drop", "error event", "no finish"):
            return json_reply(whole | {"usage": _usage(trouble)})
        pieces = [orjson.dumps(whole)[:150]]
    response = await open_stream(request)
    try:
        for piece in pieces:
            await response.write(piece)
    except ConnectionError:
        return response  # the gateway has heard enough
    if trouble == "stall":
        await asyncio.sleep(3600)
    if trouble == "drop" and request.transport:
        request.transport.close()
    return response


def _events(text: str, calls: list[dict], finish: str, trouble: str | None) -> list[bytes]:
    step = len(text) // 20 + 1
    pieces = [text[start : start + step] for start in range(0, len(text), step)]
    events = [b": warming up\n\n"] * (trouble == "comments")
    events += [event({"content": [{"type": "text", "text": p}] if trouble == "parts" else p}) for p in pieces]
    if trouble in ("stall", "drop", "no finish", "error event"):
        return events[:10] + [event(None, error={"message": "overloaded"})] * (trouble == "error event")
    for n, call in enumerate(calls):
        index = {} if trouble == "no index" else {"index": 0 if trouble == "one index" else n}
        given = call["function"]["arguments"]
        events.append(
            event({"tool_calls": [call | index | {"function": {"name": "f", "arguments": given[:9]}}]})
        )
        events.append(event({"tool_calls": [index | {"function": {"arguments": given[9:]}}]}))
    return [*events, event({}, finish), *[event(None, usage=_usage(trouble))] * (trouble != "no usage"), DONE]
