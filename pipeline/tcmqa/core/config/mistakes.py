"""Find every mistake in a TOML file's data at once, and none that merely follows from another."""

from copy import deepcopy
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from tcmqa.core.config.protocols import OwnProtocol
from tcmqa.core.config.sections import Location, Settings, closest

Model = TypeVar("Model", bound=BaseModel)


def mistakes_in(data: dict[str, Any], model: type[Model]) -> tuple[Model | None, list[str]]:
    """Malformed settings are named and set aside, so that the others can still be checked against each other."""
    try:
        return (loaded := model.model_validate(data)), _misfits(loaded, set())
    except ValidationError as error:
        errors = error.errors()
    messages: dict[Location, str] = {}
    in_doubt: set[Location] = set()
    for found in errors:
        location = _written_part(data, found["loc"])
        if found["type"] == "extra_forbidden":
            messages[location], meant = _unknown_key(location, model)
            in_doubt.add((*location[:-1], meant or ""))
    # Where a setting takes a value or a list, a wrong entry of the list also fails as a value.
    has_wrong_entry = {found["loc"][:-2] for found in errors if found["loc"] and isinstance(found["loc"][-1], int)}
    for found in errors:
        location = _written_part(data, found["loc"])
        if found["type"] == "missing":
            if found["loc"] not in in_doubt:
                messages[found["loc"]] = _at(found["loc"], "is missing")
        elif location not in has_wrong_entry or location == found["loc"]:
            messages.setdefault(location, _at(location, _plainly(found["msg"])))
        in_doubt.add(_setting_of(location))
    return None, [*messages.values(), *_misfits(_without_faults(data, model), in_doubt)]


def _misfits(loaded: BaseModel | None, in_doubt: set[Location]) -> list[str]:
    if not isinstance(loaded, Settings):
        return []
    return [
        _at(found.place, found.message)
        for found in loaded.mistakes()
        if not any(key[: len(doubted)] == doubted for key in found.rests_on for doubted in in_doubt)
    ]


def _without_faults(data: dict[str, Any], model: type[Model]) -> Model | None:
    data = deepcopy(data)
    while True:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            faulty = {_setting_of(_written_part(data, found["loc"])) for found in error.errors()}
        if () in faulty:
            return None
        for *sections, key in sorted(faulty, key=len, reverse=True):
            table: Any = data
            for section in sections:
                table = table[section]
            del table[key]


def _written_part(data: Any, location: Location) -> Location:
    """As far as the file has it. Pydantic goes on with a missing key, or the kind of value that it tried."""
    for depth, part in enumerate(location):
        is_entry = isinstance(data, list) and isinstance(part, int)
        if not is_entry and not (isinstance(data, dict) and part in data):
            rest = location[depth + 1 :] if isinstance(data, list) else ()
            return (*location[:depth], *_written_part(data, rest))
        data = data[part]
    return location


def _setting_of(location: Location) -> Location:
    """A list is set aside as a whole."""
    entries = [depth for depth, part in enumerate(location) if isinstance(part, int)]
    return location[: min(entries, default=len(location))]


def _at(location: Location, message: str) -> str:
    return f"{_dotted(location)}: {message}" if location else message


def _dotted(location: Location) -> str:
    return ".".join(str(part + 1 if isinstance(part, int) else part) for part in location)


def _plainly(message: str) -> str:
    if "valid dictionary" in message:
        return "should be a table of settings"
    return message.removeprefix("Value error, ").replace("Input should", "should")


def _unknown_key(location: Location, model: type[BaseModel]) -> tuple[str, str | None]:
    """The message, and the key that was probably meant."""
    known = list(_section_at(model, location[:-1]).model_fields)
    meant = closest(str(location[-1]), known)
    hint = f'Did you mean "{meant}"?' if meant else f"Known keys: {', '.join(known)}."
    if len(location) == 3 and location[0] in ("models", "sources", "protocols") and not meant:
        hint += ' A name that holds a dot needs quotes: [models."qwen2.5"].'
    return f'unknown key "{_dotted(location)}". {hint}', meant


def _section_at(model: type[BaseModel], location: Location) -> type[BaseModel]:
    parts = iter(location)
    for part in parts:
        field = model.model_fields.get(str(part))
        annotation: Any = field.annotation if field else OwnProtocol  # only [protocols] takes names of the user's own
        if get_origin(annotation) in (dict, list):  # the next part is the user's own name, or a position
            annotation = get_args(annotation)[-1]
            next(parts)
        model = next(iter(get_args(annotation)), annotation)  # a section may be optional
    return model
