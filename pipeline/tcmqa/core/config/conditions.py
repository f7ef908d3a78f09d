"""The `where` of a slice: one SQL expression, which sees nothing but its row and always gives the same result."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

LONGEST = 10_000  # characters
# They are marked as consistent, or are macros, yet tell of the clock or the machine.
_NOT_OF_THE_ROW = (
    "current_",
    "get_current_",
    "local",
    "pg_",
    "age",
    "ago",
    "getvariable",
    "getenv",
    "version",
    "json_serialize",
)
_FULL_WIDTH = "‘’“”（）＝＞＜，"


def sealed_connection() -> Any:
    """It reaches no file, extension or Python object."""
    import duckdb

    settings: dict[str, Any] = {
        "enable_external_access": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
    }
    return duckdb.connect(config=settings | {"memory_limit": "1GB", "threads": 1})


@cache
def condition_fault(where: str) -> str | None:
    """Only its form is checked here; its names are, once there are items."""
    if not where.strip() or len(where) > LONGEST:
        return f"must be a condition of at most {LONGEST:,} characters, such as \"subject = '中药学'\""
    with sealed_connection() as db:
        tree = json.loads(db.execute("SELECT json_serialize_sql(?)", [f"SELECT 1 WHERE {where}"]).fetchone()[0])
        plain = json.loads(db.execute("SELECT json_serialize_sql('SELECT 1 WHERE true')").fetchone()[0])
        if tree["error"]:
            return f"is not valid SQL: {tree['error_message']}{quoting_hint(where)}"
        nodes = [statement["node"] | {"where_clause": None} for statement in tree["statements"]]
        if nodes != [plain["statements"][0]["node"] | {"where_clause": None}]:
            return "must be one condition, with no further clause or statement"
        parts = list(parts_of(tree["statements"][0]["node"]["where_clause"]))
        if any(part.get("class") in ("SUBQUERY", "PARAMETER", "STAR") for part in parts):
            return "may read only the fields of its own item, so it can hold no subquery, parameter or *"
        called = {part["function_name"].lower() for part in parts if "function_name" in part}
        query = "SELECT function_name FROM duckdb_functions() WHERE stability != 'CONSISTENT'"
        changing = called.intersection(name for (name,) in db.execute(query).fetchall()) if called else set()
    changing |= {name for name in called if name.startswith(_NOT_OF_THE_ROW)}
    changing |= {
        name
        for part in parts
        for name in part.get("column_names", ())[:1]
        if name.lower().startswith(("current_", "localtime"))
    }
    return f"may depend only on its item, which {min(changing)} does not" if changing else None


def quoting_hint(where: str) -> str:
    if any(sign in where for sign in (*_FULL_WIDTH, '"')):
        return ". Signs must be half-width, and text stands in 'single quotes'"
    return ""


def parts_of(node: Any) -> Iterator[dict[str, Any]]:
    """Every node of a parsed statement."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from parts_of(child)
