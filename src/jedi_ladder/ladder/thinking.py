"""Separate the thinking that some servers leave in a reply from the answer that its reader sees."""

import re

_OPENING = re.compile(r"\s*<(think|thinking)>")
_CODE_OR_TAG = re.compile(r"```.*?```|`[^`\n]*`|<(?P<closing>/?)think(?:ing)?>", re.DOTALL)


def split_thinking(text: str) -> tuple[str, str]:
    """Return (thinking, visible). A reply with no thinking comes back unchanged."""
    if opening := _OPENING.match(text):
        thinking, _, visible = text[opening.end() :].partition(f"</{opening[1]}>")
        return thinking.strip(), visible.lstrip()
    if "</think" in text:
        # Some chat templates put the opening tag in the prompt, so only the closing one comes back.
        # A tag in backticks, or one that opens in mid-reply, is text that the answer talks about.
        tag = next((m for m in _CODE_OR_TAG.finditer(text) if m["closing"] is not None), None)
        if tag and tag["closing"]:
            return text[: tag.start()].strip(), text[tag.end() :].lstrip()
    return "", text
