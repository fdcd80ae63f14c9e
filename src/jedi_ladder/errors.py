"""Every fault that Jedi reports. A message is one line that gives the cause and the remedy."""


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
    """One rung gave no answer. `status` is its HTTP status, if it got that far."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def blames_request(self) -> bool:
        return self.status in (400, 413, 422)
