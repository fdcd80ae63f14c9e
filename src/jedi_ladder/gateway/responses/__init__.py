"""The Responses API, without stored state, as a translation to and from chat completions."""

from jedi_ladder.gateway.responses.reply import Responses

__all__ = ["Responses"]
