"""Inputs near an example's own. Their results are unknown, but sound code seldom crashes on them."""

import ast
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jedi_ladder.grading.code_scan import parse
from jedi_ladder.verify.code.examples import Example

MOST_VARIATIONS = 16


def variations(examples: list[Example]) -> list[Example]:
    """Each changes one argument of an example, and keeps the example's expected value to compare with."""
    varied: dict[str, Example] = {}
    for example in [example for example in examples if example.test == "equals"][:3]:
        match (tree := parse(example.source)) and tree.body:
            case [ast.Expr(value=ast.Call(func=ast.Name(id=name), args=nodes, keywords=[]))]:
                with suppress(ValueError, TypeError, OverflowError):  # An argument is not a literal.
                    arguments = [ast.literal_eval(node) for node in nodes]
                    for place, argument in enumerate(arguments):
                        for near in _near(argument):
                            changed = [*arguments[:place], near, *arguments[place + 1 :]]
                            source = f"{name}({', '.join(map(repr, changed))})"
                            varied[source] = replace(example, source=source)
    stated = {example.source for example in examples}
    return [example for source, example in varied.items() if source not in stated][:MOST_VARIATIONS]


def _near(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value - 1, type(value)(1), type(value)(0)]
    if isinstance(value, str | list | tuple):
        return [value[::-1], value[1:], value + value[:1], value[:1], value[:0]]
    return []
