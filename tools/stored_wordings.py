"""Find the English that a release can store, such as reasons, as templates with numbered blanks."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

_TWO_WORDS = re.compile(r"[A-Za-z]{2,}[,:;']? \S* ?[a-z]{2,}|^[a-z]{2,} \{\d\}|\{\d\} [a-z]{2,}|^[a-z]+ [a-z]\b")
_CODE = re.compile(
    r"""\b(SELECT|FROM|WHERE|CREATE|JOIN)\b | \(\? | \\[sdw] | \n\s+ | ^[<#]  # SQL, patterns and XML
    | ^[^`]*[\u3400-\u9fff] | ^[a-z]+[A-Z] | ^cjk- | max-age                        # lists of names
    | MS\ Word | ^Rich\ Text | ^mt\ extra | ^\w+\ =\ true$                # names of filters, fonts and settings
    """,
    re.VERBOSE,
)
# Their text is for programmers, or never reaches a release.
_NOT_STORED = {"compile", "track", "parts", "notice", "split", "Columns", "text_schema", "ValueError", "AssertionError"}


def wordings_in(file: Path) -> Iterator[str]:
    for node in _texts(ast.parse(file.read_text(encoding="utf-8"))):
        template = _template(node)
        if _TWO_WORDS.search(template) and not _CODE.search(template):
            yield template


def _texts(node: ast.AST) -> Iterator[ast.Constant | ast.JoinedStr]:
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        yield node
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_annotation = isinstance(node, ast.Subscript) and ast.unparse(node.value) in ("Annotated", "Literal")
    if is_docstring or is_annotation or isinstance(node, ast.Assert) or _is_call_to(node, _NOT_STORED | {"_"}):
        return
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from _texts(child)


def _is_call_to(node: ast.AST, names: set[str]) -> bool:
    if not isinstance(node, ast.Call):
        return False
    return (node.func.attr if isinstance(node.func, ast.Attribute) else ast.unparse(node.func)) in names


def _template(node: ast.Constant | ast.JoinedStr) -> str:
    """Blanks that stand side by side are one, since nothing could tell where the first ends."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
    numbers = iter(range(100))
    return re.sub(r"(\{\w*\})+", lambda _: f"{{{next(numbers)}}}", text)
