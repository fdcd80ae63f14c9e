"""What a request demands of an answer's form: a format, tools and a choice among them.

The fields are the client's, and may hold any JSON. One that cannot be read demands nothing.
"""

from typing import Any

import orjson

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.task import Json, Task

MOST_TOOLS, MOST_SCHEMA_BYTES, MOST_SCHEMA_DEPTH = 2048, 1 << 20, 100


def check_request(task: Task) -> None:
    """Refuse tools and schemas past the limits within which an answer can be checked quickly."""
    listed = _listed_tools(task.params)
    if len(listed) > MOST_TOOLS:
        raise InputError(f"the request has {len(listed):,} tools; give at most {MOST_TOOLS:,}")
    schemas = [(f"the tool {name_of(tool)[:64]!r}", body_of(tool).get("parameters")) for tool in listed]
    size = 0
    for owner, schema in [*schemas, ("response_format", format_schema(task.params))]:
        try:
            encoded = orjson.dumps(schema)
        except orjson.JSONEncodeError as error:
            raise InputError(f"the schema of {owner} is not plain JSON ({error}); simplify it") from error
        if (size := size + len(encoded)) > MOST_SCHEMA_BYTES:
            raise InputError(f"with {owner}, the schemas hold over {MOST_SCHEMA_BYTES:,} bytes; trim them")
        if encoded.count(b"{") + encoded.count(b"[") > MOST_SCHEMA_DEPTH and _too_deep(schema):
            raise InputError(f"the schema of {owner} nests over {MOST_SCHEMA_DEPTH} deep; use $defs and $ref")


def _too_deep(schema: object) -> bool:
    level: list[Any] = [schema]
    for _ in range(MOST_SCHEMA_DEPTH):
        inner = (item for held in level for item in (held.values() if isinstance(held, dict) else held))
        level = [item for item in inner if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def format_type(params: Json) -> object:
    return _object(params.get("response_format")).get("type")


def format_schema(params: Json) -> object:
    """llama.cpp also takes a schema beside the type."""
    wanted = _object(params.get("response_format"))
    return _object(wanted.get("json_schema")).get("schema", wanted.get("schema"))


def offered_tools(params: Json) -> dict[str, Json]:
    """Tools by name. One with no name, such as a provider's built-in tool, is under ""."""
    return {name_of(tool): _object(tool) for tool in _listed_tools(params)}


def _listed_tools(params: Json) -> list[object]:
    return [*_array(params.get("tools")), *_array(params.get("functions"))]


def read_choice(params: Json) -> tuple[bool, set[str] | None]:
    """Whether a call is required, and the only tools that may be called, if the request narrows them."""
    choice = params.get("tool_choice") or params.get("function_call")
    if _object(choice).get("type") == "allowed_tools":
        allowed = body_of(choice)
        names = set(map(name_of, _array(allowed.get("tools"))))
        return allowed.get("mode") == "required", names if names and "" not in names else None
    if name := name_of(choice):
        return True, {name}
    return choice in ("required", "any"), set() if choice == "none" else None


def body_of(item: object) -> Json:
    """The part of a tool, call or choice that has its name: under its type, or in the legacy form, itself."""
    outer = _object(item)
    parts = (_object(outer.get(key)) for key in ("function", "custom", "allowed_tools"))
    return next(filter(None, parts), outer)


def name_of(item: object) -> str:
    name = body_of(item).get("name")
    return name if isinstance(name, str) else ""


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else []
