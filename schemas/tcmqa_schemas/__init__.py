"""JSON Schemas of records and of the config, and the SQL of the published tables."""

import json
from importlib.resources import files
from typing import Any, cast


def load_schema(name: str) -> dict[str, Any]:
    return cast(dict[str, Any], json.loads((files(__name__) / f"{name}.schema.json").read_text(encoding="utf-8")))


def load_sql(name: str) -> str:
    return (files(__name__) / f"{name}.sql").read_text(encoding="utf-8")


def sql_names(folder: str) -> list[str]:
    names = (file.name for file in (files(__name__) / folder).iterdir())
    return sorted(name.removesuffix(".sql") for name in names if name.endswith(".sql"))
