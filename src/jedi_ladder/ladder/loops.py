"""See that a model has begun to repeat itself without end."""

import re

WINDOW = 8000
_REPEATS = 4
_SHORTEST_RUN = 1000
_PROBE = 300
_ITEM_NUMBER = re.compile(r"\n\d+[.)]")


def is_looping(text: str) -> bool:
    """Whether the text ends in one passage written at least four times over, for 1,000 characters or more.

    Only the last `WINDOW` characters are read, so checking a growing text now and then takes linear time.
    """
    # A looping list goes on counting.
    tail = _ITEM_NUMBER.sub("\n", text[-WINDOW:])
    if len(tail) < _SHORTEST_RUN or (before := tail.rfind(tail[-_PROBE:], 0, -1)) < 0:
        return False
    period = len(tail) - _PROBE - before
    span = max(_REPEATS * period, _SHORTEST_RUN)
    return span <= len(tail) and tail[-span:-period] == tail[period - span :]
