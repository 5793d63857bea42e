"""Lists the one-line mutants of the middle passes and the extractors."""

import ast
import copy
from typing import NamedTuple

_FILES = ("extensions/middle/*.py", "extensions/front/**/*.py", "mo/front/*/extractors/*.py")
_PAIRS = [
    (ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.FloorDiv, ast.Mod), (ast.And, ast.Or), (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn),
    ("min", "max"), ("any", "all"), ("minimum", "maximum"),
]  # fmt: skip
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


class Mutant(NamedTuple):
    file: str
    line: int
    before: str
    after: str

    def __str__(self):
        return f"{self.file}:{self.line}\n    - {self.before.strip()}\n    + {self.after.strip()}"


def mutated_files(root):
    return sorted(path for pattern in _FILES for path in root.glob(pattern))


def all_mutants(root):
    return [
        mutant
        for path in mutated_files(root)
        for mutant in mutants(path.read_text("utf-8"), path.relative_to(root).as_posix())
    ]


def mutants(source, file):
    lines, found = source.splitlines(), {}
    for node, is_guard in _expressions(ast.parse(source)):
        if node.lineno != node.end_lineno:
            continue
        line = lines[node.lineno - 1]
        # Columns count bytes.
        head, tail = line.encode()[: node.col_offset].decode(), line.encode()[node.end_col_offset :].decode()
        for variant in [ast.Constant(False)] * is_guard + list(_variants(node)):
            text = ast.unparse(variant)
            if text != ast.unparse(node):
                is_atom = isinstance(variant, ast.Constant | ast.Name | ast.Call | ast.Attribute)
                found[Mutant(file, node.lineno, line, head + (text if is_atom else f"({text})") + tail)] = None
    return list(found)


def _expressions(tree):
    """Each expression, and whether it is an `if`'s condition. Types, messages and assertions compute no model."""
    pending = [(tree, False)]
    while pending:
        node, is_guard = pending.pop()
        if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr | ast.pattern):
            continue
        # It only checks that zip's lists are as long as we know them to be.
        if isinstance(node, ast.keyword) and node.arg == "strict":
            continue
        if isinstance(node, ast.expr):
            yield node, is_guard
        for field, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            if field not in ("annotation", "returns", "decorator_list"):
                is_condition = isinstance(node, ast.If) and field == "test"
                pending += [(child, is_condition) for child in children if isinstance(child, ast.AST)]


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _without(items, position):
    return items[:position] + items[position + 1 :]


def _variants(node):
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(float(value)):
            yield ast.Constant(value * 2 or 1.0)
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.BinOp(op=op) if type(op) in _OPPOSITES:
            yield _with(node, op=_OPPOSITES[type(op)]())
        case ast.Compare(ops=[op, *others]):
            yield _with(node, ops=[_OPPOSITES[type(op)](), *others])
        case ast.BoolOp(op, values):
            yield _with(node, op=_OPPOSITES[type(op)]())
            yield from (_with(node, values=_without(values, at)) for at in range(len(values)))
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Name(name, ast.Load()) if name in _OPPOSITES:
            yield _with(node, id=_OPPOSITES[name])
        case ast.Attribute(attr=name) if name in _OPPOSITES:
            yield _with(node, attr=_OPPOSITES[name])
        case ast.Call():
            yield from _call_variants(node)


def _call_variants(call):
    """A keyword is left out, or the last two arguments change places if both are plain names."""
    keywords = call.keywords
    for at, keyword in enumerate(keywords):
        if keyword.arg != "strict":
            yield _with(call, keywords=_without(keywords, at))
    match call.args:
        case [*others, ast.Name() as first, ast.Name() as second] if _could_be_confused(call, first):
            yield _with(call, args=[*others, second, first])


def _could_be_confused(call, first):
    """Other swaps fail at once, and would flatter the score."""
    return first.id not in ("b", "node") and ast.unparse(call.func) != "isinstance"
