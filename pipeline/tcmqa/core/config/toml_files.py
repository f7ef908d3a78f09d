"""Read a TOML file into its model, and say plainly all that is wrong with it."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from tcmqa.core.config.mistakes import mistakes_in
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
    return parse_toml(path.read_bytes(), model, path.name)


def parse_toml(content: bytes, model: type[Model], name: str) -> Model:
    try:
        data = tomllib.loads(decode(content))
    except (tomllib.TOMLDecodeError, InputError, RecursionError) as error:
        raise UsageError(f"{name} is not valid TOML: {error}") from None
    version = data.get("version", TOML_VERSION)
    if isinstance(version, int) and version > TOML_VERSION:
        raise UsageError(f"{name} has version {version}, from a newer tcmqa; upgrade tcmqa to read it")
    return validated(data, model, name)


def validated(data: dict[str, Any], model: type[Model], name: str = CONFIG_NAME) -> Model:
    loaded, mistakes = mistakes_in(data, model)
    if len(mistakes) > 1:
        listed = "".join(f"\n  - {mistake}" for mistake in mistakes)
        raise UsageError(f"{name} has {len(mistakes)} mistakes:{listed}")
    if mistakes or loaded is None:
        raise UsageError(f"{name}: {mistakes[0]}")
    return loaded
