"""Every fault that Jedi reports. A message is one line that gives the cause and the remedy."""

from typing import Literal


def first_line(error: BaseException) -> str:
    """The gist of another library's error, to quote in one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


class JediError(Exception):
    """The base of all of Jedi's errors."""


class ConfigError(JediError):
    """The configuration or the installation needs a change."""


class InputError(JediError):
    """A question, request or data file cannot be used."""


class VerifierError(JediError):
    """A verifier cannot be loaded, or could not score an answer."""


class SandboxError(JediError):
    """The sandbox is missing or broke. This says nothing about the code that it was given."""


class RungError(JediError):
    """One rung gave no answer. `status` is its HTTP status, if it got that far.

    Where the rung called the request bad, `doubt` is how many more rungs must say so before the climb
    believes it, or None if the cause is this rung's own limit. `code` and `param` are OpenAI's fields.
    """

    def __init__(
        self,
        message: str,
        status: int | None = None,
        retry_after: float | None = None,
        *,
        doubt: int | None = None,
        code: str | None = None,
        param: str | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after
        self.doubt, self.code, self.param = doubt, code, param

    @property
    def blames_request(self) -> bool:
        return self.status in (400, 413, 422)


class SkipError(RungError):
    """A rung was passed without a call."""


class LimitError(JediError):
    """The request's own deadline ran out, or its cost cap did."""

    def __init__(self, message: str, limit: Literal["deadline", "cost_cap"]) -> None:
        super().__init__(message)
        self.limit = limit
