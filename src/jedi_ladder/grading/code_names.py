"""Which module-level names a piece of Python binds, reads and calls. Nothing here runs it."""

import ast
from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda, *_COMPREHENSIONS)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of one scope. An inner scope is yielded, but not entered."""
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, _SCOPES):
            waiting.extend(ast.iter_child_nodes(node))


def binds(scope: ast.AST) -> set[str]:
    names, declared_global = set(), set()
    for node in own_nodes(scope):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.Global():
                declared_global.update(node.names)
    return names - declared_global


def reads(tree: ast.AST) -> set[str]:
    """The module-level and built-in names that the code mentions, other than to bind them."""
    names = set()
    waiting: list[tuple[ast.AST, set[str]]] = [(tree, set())]
    while waiting:
        scope, local = waiting.pop()
        for node in own_nodes(scope):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store) and node.id not in local:
                names.add(node.id)
            elif isinstance(node, ast.Global):
                names.update(node.names)
            elif isinstance(node, _SCOPES):
                # Methods do not see a class's names, and a default such as `memo=memo` is read outside.
                inner = set() if isinstance(node, ast.ClassDef) else binds(node)
                waiting.append((node, local | inner))
            elif isinstance(node, ast.arguments):
                names.update(n.id for n in ast.walk(node) if isinstance(n, ast.Name))
    return names


def changes(tree: ast.AST) -> set[str]:
    """The names that the code binds, or whose objects it may alter: `a = 1`, `a[0] = 1`, `a.add(1)`."""
    names = binds(tree)
    for node in own_nodes(tree):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                names.add(_root(node))
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                names.add(_root(method))
    return names - {""}


def calls(tree: ast.AST) -> set[str]:
    """The last name of everything that the code calls: `exit` for `sys.exit()`."""
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return {getattr(function, "id", getattr(function, "attr", "")) for function in called}


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
