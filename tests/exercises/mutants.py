"""Mechanical changes to a function's body: operators, constants, names and dropped terms."""

import ast
import copy

OPERATORS = {
    ast.Add: [ast.Sub], ast.Sub: [ast.Add], ast.Mult: [ast.Div, ast.Add], ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult], ast.FloorDiv: [ast.Div], ast.Mod: [ast.FloorDiv], ast.MatMult: [ast.Mult],
    ast.Lt: [ast.LtE, ast.Gt], ast.LtE: [ast.Lt, ast.GtE], ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE], ast.Eq: [ast.NotEq], ast.NotEq: [ast.Eq], ast.And: [ast.Or],
    ast.Or: [ast.And],
}  # fmt: skip
TWINS = [("beta1", "beta2"), ("min", "max"), ("minimum", "maximum"), ("argmin", "argmax"),
         ("sum", "mean"), ("cos", "sin"), ("low", "high"), ("any", "all")]  # fmt: skip
TWIN = dict(TWINS) | {b: a for a, b in TWINS}


def replace_node(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def list_replacements(node):
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (replace_node(node, op=op()) for op in OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp():
            yield from (node.left, node.right)
        case ast.UnaryOp():
            yield node.operand
        case ast.Compare(ops=[first, *rest]):
            yield from (
                replace_node(node, ops=[op(), *rest]) for op in OPERATORS.get(type(first), [])
            )
        case ast.Constant(value=bool()):
            yield ast.Constant(not node.value)
        case ast.Constant(value=int() | float()):
            yield from (ast.Constant(x) for x in {node.value + 1, node.value - 1})
        case ast.Name(id=name, ctx=ast.Load()) if name in TWIN:
            yield replace_node(node, id=TWIN[name])
        case ast.Attribute(attr=name) if name in TWIN:
            yield replace_node(node, attr=TWIN[name])
        case ast.Attribute(attr="T"):
            yield node.value
        case ast.Call(args=[only], keywords=[]) if not isinstance(only, ast.Starred):
            yield only
        case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.If() | ast.Break():
            yield ast.Pass()


def list_variants(node):
    """Every tree that differs from `node` in one place. Signatures are left alone."""
    yield from list_replacements(node)
    for field, child in ast.iter_fields(node):
        if isinstance(child, ast.AST) and not isinstance(child, ast.arguments):
            yield from (replace_node(node, **{field: new}) for new in list_variants(child))
        elif isinstance(child, list):
            for i, item in enumerate(child):
                for new in list_variants(item) if isinstance(item, ast.AST) else ():
                    yield replace_node(node, **{field: [*child[:i], new, *child[i + 1 :]]})


class BoundLoops(ast.NodeTransformer):
    """A mutant's `while` may never end, so each gets a limit, past which it raises."""

    def visit_While(self, node):
        self.generic_visit(node)
        loop = ast.parse("for _ in range(2000):\n if not 0: break\nelse: raise TimeoutError").body[
            0
        ]
        loop.body[0].test.operand = node.test
        loop.body += node.body
        return loop


def generate_mutants(code):
    """Pairs of a description, "old line -> new line", and the mutant's code."""
    tree = ast.parse(code)
    before = ast.unparse(tree).splitlines()
    for mutant in list_variants(tree):
        text = ast.unparse(mutant)
        for old, new in zip(before, text.splitlines()):
            if old != new:
                bounded = ast.unparse(BoundLoops().visit(ast.parse(text)))
                yield f"{old.strip()} -> {new.strip()}", bounded
                break
