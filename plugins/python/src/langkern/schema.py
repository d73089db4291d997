"""Describes a component's fields as the JSON Schema that the core checks specs against."""

import dataclasses
import typing
from typing import Any

SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}


def of_type(annotation: Any) -> dict[str, Any]:
    """Return the schema of one option's type."""
    origin = typing.get_origin(annotation)
    arguments = typing.get_args(annotation)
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
    """Return the fields that a spec may set. A component that is not a dataclass has none."""
    if not dataclasses.is_dataclass(component):
        return []
    return [field for field in dataclasses.fields(component) if field.init]


def of_component(component: type) -> dict[str, Any]:
    """Return the schema of all of a component's options.

    A field's metadata adds keywords to its schema, as in field(default=2, metadata={"minimum": 1}).
    """
    types = typing.get_type_hints(component)
    properties = {}
    required = []
    for field in options(component):
        option = {**of_type(types[field.name]), **field.metadata}
        if field.default is not dataclasses.MISSING:
            option["default"] = field.default
        elif field.default_factory is not dataclasses.MISSING:
            option["default"] = field.default_factory()
        else:
            required.append(field.name)
        properties[field.name] = option
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
