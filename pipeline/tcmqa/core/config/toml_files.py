"""Read a TOML file into its model, turning every mistake into one plain message."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from tcmqa.core.config.settings import Config
from tcmqa.core.text.encodings import decode
from tcmqa.errors import InputError, UsageError

CONFIG_NAME = "tcmqa.toml"
TOML_VERSION = 1

Model = TypeVar("Model", bound=BaseModel)


def load_config(root: Path) -> Config:
    path = root / CONFIG_NAME
    if not path.is_file():
        raise UsageError(f"{root} has no {CONFIG_NAME}. Create a project with `tcmqa init DIR`, or pass --project DIR")
    return load_toml(path, Config)


def load_toml(path: Path, model: type[Model]) -> Model:
    try:
        data = tomllib.loads(decode(path.read_bytes()))
    except (tomllib.TOMLDecodeError, InputError, RecursionError) as error:
        raise UsageError(f"{path.name} is not valid TOML: {error}") from None
    version = data.get("version", TOML_VERSION)
    if isinstance(version, int) and version > TOML_VERSION:
        raise UsageError(f"{path.name} has version {version}, from a newer tcmqa; upgrade tcmqa to read it")
    return validated(data, model, path.name)


def validated(data: dict[str, Any], model: type[Model], name: str = CONFIG_NAME) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes its section incomplete; the spelling is the more useful message.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise UsageError(f"{name}: {_describe(first['type'], first['loc'], first['msg'], model)}") from None


def _describe(kind: str, location: tuple[Any, ...], message: str, model: type[BaseModel]) -> str:
    place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in location if part != "[key]")
    if kind != "extra_forbidden":
        message = message.removeprefix("Value error, ").replace("Input should", "should")
        return f"{place}: {message}" if place else message
    known = list(_section_at(model, location[:-1]).model_fields)
    close = difflib.get_close_matches(str(location[-1]).lower(), known, n=1)
    hint = f'Did you mean "{close[0]}"?' if close else f"Known keys: {', '.join(known)}."
    if len(location) > 2 and location[0] in ("models", "sources") and not close:
        hint += ' A name that holds a dot needs quotes: [models."qwen2.5"].'
    return f'unknown key "{place}". {hint}'


def _section_at(model: type[BaseModel], location: tuple[Any, ...]) -> type[BaseModel]:
    parts = iter(location)
    for part in parts:
        annotation: Any = model.model_fields[part].annotation
        if arguments := get_args(annotation):  # a table or list of sections: the next part is the user's own name
            annotation = arguments[-1]
            next(parts)
        model = annotation
    return model
