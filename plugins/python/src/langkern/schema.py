"""A component's fields as the JSON Schema that the core checks specs against."""

import dataclasses
import typing
from typing import Any

SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}


def of_type(annotation: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in SCALARS:
        return {"type": SCALARS[annotation]}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": of_type(arguments[0])}
    if origin is dict:
        return {"type": "object"}
    raise TypeError(f"an option must be a bool, int, float, str, Literal, list or dict, not {annotation}")


def options(component: Any) -> list[dataclasses.Field[Any]]:
    return [f for f in dataclasses.fields(component) if f.init] if dataclasses.is_dataclass(component) else []


def of_component(component: type) -> dict[str, Any]:
    """A field's metadata adds keywords, as in field(default=2, metadata={"minimum": 1})."""
    types, properties, required = typing.get_type_hints(component), {}, []
    for f in options(component):
        properties[f.name] = {**of_type(types[f.name]), **f.metadata}
        if f.default is not dataclasses.MISSING:
            properties[f.name]["default"] = f.default
        elif f.default_factory is not dataclasses.MISSING:
            properties[f.name]["default"] = f.default_factory()
        else:
            required.append(f.name)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
