"""Filling `${name}` in a recipe's values."""

import re
from collections.abc import Mapping
from typing import Any

from rowmill.declare import Declared, Shape
from rowmill.errors import RecipeError, blaming, near_match, quoted

PLACEHOLDER = re.compile(r"(\$?)\$\{([^{}]*)\}")


def parameter_value(name: str, params: Mapping[str, str | None]) -> str:
    name = name.strip()
    if name not in params:
        declare = f"Declare it with params: {{{name}: ...}}, or write $${{{name}}} for the text itself."
        raise RecipeError(f"There is no parameter {quoted(name)}.", near_match(name, params) or declare)
    value = params[name]
    if value is None:
        raise RecipeError(f"The parameter {quoted(name)} has no value.", f"Give it one with --set {name}=...")
    return value


def fill_text(text: str, params: Mapping[str, str | None]) -> str:
    if "${" not in text:
        return text
    return PLACEHOLDER.sub(lambda found: found[0][1:] if found[1] else parameter_value(found[2], params), text)


def escaped(data: Any) -> Any:
    """Plain data that `fill` gives back as it is, for text that comes from a file and not from a recipe's author."""
    if isinstance(data, dict):
        return {escaped(key): escaped(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(escaped, data))
    return PLACEHOLDER.sub(r"$\g<0>", data) if isinstance(data, str) else data


def fill(shape: Shape | None, data: Any, params: Mapping[str, str | None]) -> Any:
    """Formulas keep their placeholders: the compiler makes them literals, so that a value can never be code."""
    if isinstance(data, str):
        filled = fill_text(data, params)
        return data if shape and shape.role == "formula" else filled
    if isinstance(data, Declared):
        own = data.to_data()
        filled_own = fill(Shape("model", model=type(data)), own, params)
        return data if filled_own == own else data.from_data(filled_own)
    if not isinstance(data, Mapping | list):
        return data
    items = {}
    for key, item in data.items() if isinstance(data, Mapping) else enumerate(data):
        declared = shape.model.params.get(str(key)) if shape and shape.model else None
        with blaming(key):
            items[fill(None, key, params)] = fill(declared.shape if declared else shape and shape.item, item, params)
    return items if isinstance(data, Mapping) else list(items.values())
