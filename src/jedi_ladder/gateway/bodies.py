"""The request bodies, for checking and for the OpenAPI document. Fields that are not named pass through."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from jedi_ladder.ladder.config import LADDER_MODEL
from jedi_ladder.ladder.task import Kind

Object = dict[str, Any]

_CONTENT = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}, {"type": "null"}]}
_MESSAGE = {
    "type": "object",
    "required": ["role"],
    "properties": {
        "role": {"type": "string", "examples": ["user"]},
        "content": _CONTENT,
        "tool_calls": {"type": "array", "items": {"type": "object"}},
        "tool_call_id": {"type": "string"},
    },
}
# These are checked where they are used, which gives better words and does not copy a long chat.
_Messages = Annotated[list[Any], WithJsonSchema({"type": "array", "minItems": 1, "items": _MESSAGE})]
_Share = Annotated[Any, WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1})]
_Amount = Annotated[Any, WithJsonSchema({"type": "number", "minimum": 0})]


class Open(BaseModel):
    model_config = ConfigDict(strict=True)


class Options(BaseModel):
    """Jedi's own settings for one request."""

    model_config = ConfigDict(extra="forbid")

    threshold: _Share = None
    kind: Kind | None = None
    deadline: _Amount = Field(default=None, description="Seconds for the whole climb")
    max_cost: _Amount = Field(default=None, description="Dollars for the whole climb")


class StreamOptions(Open):
    include_usage: bool | None = None


class Body(Open):
    model: str = Field(default=LADDER_MODEL, examples=[LADDER_MODEL], description="A ladder, rung or alias")
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_logprobs: int | None = Field(default=None, ge=0)
    tools: list[Object] | None = None
    parallel_tool_calls: bool | None = None
    tool_choice: str | Object | None = None
    jedi: Options | None = None


class ChatBody(Body):
    messages: _Messages
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    n: int | None = Field(default=None, ge=1, le=128)
    stop: str | list[str] | None = None
    seed: int | None = None
    logprobs: bool | None = None
    response_format: Object | None = None


class Item(Open):
    type: Literal["message", "function_call", "function_call_output", "reasoning"] = "message"
    role: Literal["user", "assistant", "system", "developer"] | None = None
    content: str | list[Object] | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None
    output: str | list[Object] | None = None


class Text(Open):
    format: Object | None = None
    verbosity: str | None = None


class Reasoning(Open):
    effort: str | None = None


class ResponsesBody(Body):
    input: Annotated[
        Any,
        WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": Item.model_json_schema()}]}),
    ]
    instructions: str | None = None
    max_output_tokens: int | None = Field(default=None, ge=1)
    text: Text | None = None
    reasoning: Reasoning | None = None
    include: list[str] | None = None
    metadata: Object | None = None
    store: bool | None = Field(default=None, description="Ignored: nothing is stored")
    truncation: str | None = Field(default=None, description="Ignored: nothing is cut")


def described(model: type[BaseModel]) -> Object:
    """A route's `openapi_extra`, for a body that the route reads itself."""
    schema = model.model_json_schema()
    parts = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, dict):
            node = parts[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
            return {key: inline(value) for key, value in node.items()}
        return list(map(inline, node)) if isinstance(node, list) else node

    return {"requestBody": {"required": True, "content": {"application/json": {"schema": inline(schema)}}}}
