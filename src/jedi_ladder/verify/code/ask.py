"""What a prompt asks for, and the Python program that an answer offers for it."""

import ast
import builtins
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from jedi_ladder.grading.code_extract import extract_code
from jedi_ladder.grading.code_names import binds, reads
from jedi_ladder.grading.code_prune import is_stub
from jedi_ladder.grading.code_scan import parse, scan, tree_or_fault
from jedi_ladder.ladder.task import Answer, Task, content_text
from jedi_ladder.verify.code.examples import UNNAMED, Example, find_examples

# Past these, a text is not read: the work is done while a request waits.
MOST_CHARACTERS, MOST_LINES = 20_000, 600

# With no preposition between, so that "write docs for this function" asks for no code.
_WRITE_A = r"\b(?:write|implement|create|complete|finish|give me) (?:(?!(?:for|of|about|on|to|in) )\S+ ){0,4}"
_WRITE = re.compile(rf"{_WRITE_A}(?:function|class|program|script|code)\b", re.I)
_NAMED = re.compile(rf"{_WRITE_A}function,? (?:(?:named|called) [`'\"]?(\w+)|`?(\w+)\()", re.I)
_PYTHON = re.compile(r"\bpython", re.I)
_OTHER_LANGUAGE = re.compile(
    r"\b(?:(?i:javascript|typescript|node\.?js|java|kotlin|scala|golang|php|perl|haskell|elixir|lua|matlab|sql"
    r"|bash|powershell|ruby|rust|julia|pseudo-?code)\b|C\+\+|C#|(?:in|to) (?:C|R|Go|Swift|Dart|JS|TS)\b)"
)
_QUOTED = re.compile(r"""(?<!\w)(["'])[^"'\n]*\1""")
_FENCE_LABEL = re.compile(r"^[ \t]*```+[ \t]*([\w+#-]+)[ \t\r]*$", re.M)
_DIFF = re.compile(r"^(?:@@ |\+\+\+ |<{7} )", re.M)


@dataclass(frozen=True)
class Ask:
    """`functions` must be defined by the answer. `python` means that a whole Python solution is owed."""

    text: str
    examples: tuple[Example, ...]
    calls: tuple[ast.Call, ...]
    functions: tuple[str, ...]
    python: bool


@dataclass(frozen=True)
class Program:
    """If the source does not parse, `tree` says why."""

    source: str
    tree: ast.Module | str


def too_long(text: str) -> bool:
    return len(text) > MOST_CHARACTERS or text.count("\n") > MOST_LINES


def read_ask(task: Task) -> Ask:
    """Only the messages since the last reply count, as a follow-up may overrule earlier examples."""
    latest = list(takewhile(lambda message: message.get("role") != "assistant", reversed(task.messages)))
    text = "\n\n".join(content_text(message.get("content")) for message in reversed(latest))
    return _read_prompt("\n".join(text[-MOST_CHARACTERS:].splitlines()[-MOST_LINES:]))


@lru_cache(maxsize=128)
def _read_prompt(text: str) -> Ask:
    snippets = [snippet for block in scan(text) for snippet in block]
    writes = bool(_WRITE.search(text))
    stubs = [s for s in snippets if s.defines and (is_stub(s) or (s.broken and s.text.endswith(":")))]
    # Beside other prose, an empty function may be what a question is about.
    bare = sum(len(s.text.split()) for s in snippets) >= len(re.sub(r"```\w*|#.*", "", text).split())
    unfinished = [s.defines for s in stubs if s.defines and (writes or bare)][-1:]
    examples = find_examples(text)
    trees = [(example, tree) for example in examples if (tree := parse(example.source))]
    known = {*vars(builtins), *sys.stdlib_module_names, *(s.defines for s in snippets if s not in stubs)}
    known.update(*(binds(tree) for _, tree in trees))
    calls = [node for _, tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    formal = set().union(*(reads(tree) for example, tree in trees if not example.informal))
    tested = [name for call in calls if (name := callee(call)) in formal - known]
    named = [match[1] or match[2] for match in _NAMED.finditer(text)][:1]
    functions = dict.fromkeys(unfinished or tested or [name for name in named if name not in known])
    python = bool(unfinished or (writes and (tested or _PYTHON.search(text))))
    python &= not _OTHER_LANGUAGE.search(_QUOTED.sub("", text))
    return Ask(text, tuple(examples), tuple(calls), tuple(functions), python)


def callee(call: ast.Call) -> str:
    return call.func.id if isinstance(call.func, ast.Name) else ""


def read_program(ask: Ask, answer: Answer) -> Program | None:
    """The answer's Python. None if it has none, or may rightly be in another language or be a diff."""
    if too_long(answer.text) or _DIFF.search(answer.text):
        return None
    labels = {label.lower()[:2] for label in _FENCE_LABEL.findall(answer.text)}
    if labels and "py" not in labels and not ask.python:
        return None
    source = extract_code(answer.text, prompt=ask.text)
    if source is None:
        return None
    tree = tree_or_fault(source)
    # Ruby and Scala have `def` too.
    return Program(source, tree) if isinstance(tree, ast.Module) or ask.python or "py" in labels else None


def entry_point(ask: Ask, tree: ast.Module) -> str:
    """What to call for an example that names no function, or `UNNAMED` if that is not plain."""
    if ask.functions:
        return ask.functions[0]
    called = set().union(*(reads(node) - {getattr(node, "name", "")} for node in tree.body))
    entries = [
        node.name for node in tree.body if isinstance(node, ast.FunctionDef) and node.name not in called
    ]
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name not in called:
            methods = [method.name for method in node.body if isinstance(method, ast.FunctionDef)]
            if "__init__" not in methods:
                entries += [f"{node.name}().{name}" for name in methods if not name.startswith("_")]
    return entries[0] if len(entries) == 1 else UNNAMED
