"""Check a value against a client's JSON Schema, which may be wrong or hostile.

Nothing is fetched, patterns run in linear time, and all work ends at a deadline. Where the schema cannot
give a verdict, the value is not blamed.
"""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any

import attrs
import orjson
import re2
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry
from referencing.exceptions import NoSuchResource, Unresolvable

from jedi_ladder.ladder.demands import MOST_SCHEMA_BYTES
from jedi_ladder.ladder.task import Json

# The CPU time that all the checks of one answer may take.
SCHEMA_SECONDS = 0.25
# A pattern's compiled size times a string's length, which bounds the work of one match.
_MOST_MATCH_STEPS = 20_000_000
_LONGEST_PATTERN, _MOST_UNEVALUATED = 2000, 200
_PATTERN_OPTIONS = re2.Options()
_PATTERN_OPTIONS.max_mem, _PATTERN_OPTIONS.log_errors, _PATTERN_OPTIONS.never_capture = 1 << 20, False, True
# The keywords under which a check that is skipped can turn into a fault.
_INVERTING = frozenset({"not", "oneOf", "then", "contains"})

Errors = Iterator[ValidationError]


class _OverBudget(Exception):
    pass


# The library assumes a valid schema, and raises any of these on one that is not.
_NO_VERDICT = (
    *(_OverBudget, Unresolvable, NoSuchResource, UnknownType, RecursionError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


@dataclass
class _Check:
    deadline: float
    guessed: bool = False


_CHECK: ContextVar[_Check] = ContextVar("schema check")


def schema_faults(checks: Sequence[tuple[str, object, Json]]) -> list[str]:
    """Given (label, value, schema), a labelled sentence for each value that surely breaks its schema."""
    deadline, faults = time.thread_time() + SCHEMA_SECONDS, []
    for label, value, schema in checks:
        _CHECK.set(_Check(deadline))
        with suppress(*_NO_VERDICT):
            _spend()
            if error := _first_error(value, orjson.dumps(schema)):
                faults.append(f"{label}: {_describe(best_match([error]))}")
    return faults


def _first_error(value: object, schema: bytes) -> ValidationError | None:
    # For this pair of keywords, the library would run the patterns itself, with backtracking.
    backtracks = b'"unevaluatedProperties"' in schema and b'"patternProperties"' in schema
    if backtracks or len(schema) > MOST_SCHEMA_BYTES:
        return None
    errors: Errors = _compiled(schema).iter_errors(value)
    for error in errors:
        if not (_CHECK.get().guessed and _INVERTING.intersection(error.schema_path)):
            return error if _is_valid(schema) else None
    return None


def _describe(error: ValidationError) -> str:
    message = error.message if len(error.message) <= 160 else f"{error.message[:60]}...{error.message[-97:]}"
    return f"{message} (at {error.json_path[:80]})" if error.absolute_path else message


@lru_cache(maxsize=16)
def _compiled(schema: bytes) -> Any:
    contents = json.loads(schema)
    draft = validators.validator_for(contents, default=Draft202012Validator)
    # An empty registry, as the default one would fetch a `$ref` that is a URL.
    return _bounded(draft)(contents, registry=Registry())


def _is_valid(schema: bytes) -> bool:
    """Slow, so asked only once a fault is found. A schema too large to vet in time is taken on trust."""
    try:
        return _meets_its_draft(schema)
    except _OverBudget:
        return True


@lru_cache(maxsize=16)
def _meets_its_draft(schema: bytes) -> bool:
    compiled = _compiled(schema)
    return bool(type(compiled)(compiled.META_SCHEMA, registry=Registry()).is_valid(compiled.schema))


@cache
def _bounded(draft: Any) -> Any:
    """The draft's validator class, with a look at the budget on every step into a subschema."""
    keywords: dict[str, Any] = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
        "multipleOf": _multiple_of,
    }
    for name in {"unevaluatedItems", "unevaluatedProperties"} & draft.VALIDATORS.keys():
        keywords[name] = partial(_unevaluated, draft.VALIDATORS[name])
    bounded: Any = validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
    plain_descend = bounded.descend

    def descend(self: Any, instance: object, schema: Any, *more: Any, **named: Any) -> Errors:
        _spend()
        # OpenAPI's way to allow null, which many tool definitions use.
        nullable = instance is None and isinstance(schema, dict) and schema.get("nullable") is True
        for error in plain_descend(self, instance, nullable or schema, *more, **named):
            _spend()
            yield error

    def evolve(self: Any, **changes: Any) -> Any:
        _spend()
        # The library's own would change to a class without bounds wherever it met `$schema`.
        return attrs.evolve(self, **changes)

    bounded.descend, bounded.evolve = descend, evolve
    return bounded


def _spend() -> None:
    if time.thread_time() > _CHECK.get().deadline:
        raise _OverBudget
    # A `$ref` cycle must end before Python's limit does, which the library's Rust part meets with a panic.
    try:
        sys._getframe(sys.getrecursionlimit() * 2 // 3)
    except ValueError:
        return
    raise _OverBudget


@lru_cache(maxsize=32)
def _linear(pattern: str) -> Any:
    """None for a pattern that needs backtracking, is too large or is wrong."""
    pattern = re.sub(r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)
    try:
        return re2.compile(pattern, _PATTERN_OPTIONS)
    except re2.error:
        return None


def _matches(pattern: str, text: str) -> bool | None:
    _spend()
    compiled = _linear(pattern) if len(pattern) <= _LONGEST_PATTERN else None
    if compiled is None or compiled.programsize * len(text) > _MOST_MATCH_STEPS:
        _CHECK.get().guessed = True
        return None
    return compiled.search(text) is not None


def _pattern(_: Any, pattern: str, instance: object, schema: Any) -> Errors:
    if isinstance(instance, str) and _matches(pattern, instance) is False:
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, instance: object, schema: Any) -> Errors:
    for name, value in instance.items() if isinstance(instance, dict) else ():
        for pattern, inner in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value, inner, path=name, schema_path=pattern)


def _additional_properties(validator: Any, inner: Any, instance: object, schema: Any) -> Errors:
    named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name, value in instance.items() if isinstance(instance, dict) else ():
        if name not in named and all(_matches(pattern, name) is False for pattern in patterns):
            if inner is False:
                yield ValidationError(f"the property {name!r} is not allowed")
            else:
                yield from validator.descend(value, inner, path=name)


def _unevaluated(plain: Any, validator: Any, inner: Any, instance: object, schema: Any) -> Errors:
    """The library's work grows with the square of the number of entries."""
    if isinstance(instance, list | dict) and len(instance) > _MOST_UNEVALUATED:
        _CHECK.get().guessed = True
    else:
        yield from plain(validator, inner, instance, schema)


def _unique_items(_: Any, unique: object, instance: object, schema: Any) -> Errors:
    """The library compares every pair of objects."""
    items = instance if unique and isinstance(instance, list) else []
    if len({json.dumps(item, sort_keys=True) for item in items}) < len(items):
        yield ValidationError("the array's items are not unique")


def _multiple_of(validator: Any, step: object, instance: object, schema: Any) -> Errors:
    """The library divides floats, by which 19.99 is no multiple of 0.01."""
    numbers = all(validator.is_type(value, "number") for value in (instance, step))
    if numbers and Fraction(str(instance)) % Fraction(str(step)):
        yield ValidationError(f"{instance} is not a multiple of {step}")
