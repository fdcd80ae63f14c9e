"""When a failing rung is left to rest."""

import math
import time

from jedi_ladder.errors import RungError, SkipError

FAILURES_IN_A_ROW = 3
_FIRST_REST, _LONGEST_REST = 2.0, 60.0
_LONGEST_RETRY_AFTER = 3600.0


class Health:
    """A rung rests for as long as its server asks, and for a doubling time while it keeps failing."""

    def __init__(self) -> None:
        self._failures = 0
        self._rest = _FIRST_REST
        self._rest_until = self._asked_until = 0.0
        self._asked_with: int | None = None

    def asked_wait(self) -> float:
        """The seconds left of the server's `Retry-After`."""
        return max(self._asked_until - time.monotonic(), 0)

    def resting(self, last_hope: bool = False) -> SkipError | None:
        """Why not to call now. A request with nowhere else to go is held back only by the server's word."""
        if wait := self.asked_wait():
            message = f"skipped: it asked for a pause, of which {math.ceil(wait)} s are left"
            return SkipError(message, self._asked_with, wait)
        if not last_hope and (wait := self._rest_until - time.monotonic()) > 0:
            return SkipError(f"skipped: it is resting after {self._failures} failures in a row", None, wait)
        return None

    def calling(self) -> None:
        """Once a rest is over, one call tries the rung, and the others go on passing it."""
        if self._failures >= FAILURES_IN_A_ROW and (now := time.monotonic()) >= self._rest_until:
            self._rest = min(2 * self._rest, _LONGEST_REST)
            self._rest_until = now + self._rest

    def heard(self, error: RungError | None) -> None:
        """Learn from a call's end. A rung that turns down one request is in good health."""
        now = time.monotonic()
        if not error or error.blames_request:
            self._failures, self._rest, self._rest_until = 0, _FIRST_REST, 0.0
        elif error.retry_after and error.retry_after > 0:
            self._asked_until = max(self._asked_until, now + min(error.retry_after, _LONGEST_RETRY_AFTER))
            self._asked_with = error.status
        else:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                self._rest_until = now + self._rest
