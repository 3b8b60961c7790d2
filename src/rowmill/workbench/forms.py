"""Declarations as forms, and what is typed in a form as a recipe's values."""

import json
import re
from contextlib import suppress
from typing import Any

from rowmill.declare import Declared, NullWord, Param, Shape
from rowmill.declare import typed as typed_value
from rowmill.errors import RowmillError
from rowmill.formula.declare import functions
from rowmill.steps import catalogue, step_topics
from rowmill.steps.step import FormulaStep, ReadsCells, RowStep, Step, TakesFlags
from rowmill.workbench.wording import TOPICS, parameter_label, search_words, step_title

# What many steps have in common is seldom needed, and stays under "More options".
_COMMON = [base._own_params for base in (Step, RowStep, ReadsCells, FormulaStep, TakesFlags)]


def reference() -> dict[str, Any]:
    """The steps and the formula functions, for searching and completing."""
    steps = [
        {
            "name": name,
            "title": step_title(name),
            "topic": TOPICS[step_topics()[name]],
            "summary": kind.summary(),
            "words": search_words(name),
        }
        for name, kind in catalogue().items()
    ]
    calls = [{"name": name, "hint": each.signature} for name, each in functions().items() if name == each.name]
    return {"steps": steps, "functions": calls}


def fields_of(kind: type[Declared]) -> list[dict[str, Any]]:
    return [_field(declared) for declared in kind.params.values() if declared.name != "disabled"]


def values_of(kind: type[Declared], settings: dict[str, Any]) -> dict[str, Any]:
    given = kind.respell(settings)
    return {name: _shown(declared, given.get(name)) for name, declared in kind.params.items()}


def with_typed(kind: type[Declared], settings: dict[str, Any], name: str, typed: Any) -> dict[str, Any]:
    """The settings after one field of their form has changed. The others stay as they are written."""
    settings = kind.respell(settings)
    value = _written(kind.params[name], typed) if name in kind.params else None
    if value is None:
        return {key: item for key, item in settings.items() if key != name}
    if name in settings:
        return settings | {name: value}
    later = list(kind.params)[list(kind.params).index(name) :]
    at = next((at for at, key in enumerate(settings) if key in later), len(settings))
    pairs = list(settings.items())
    return dict([*pairs[:at], (name, value), *pairs[at:]])


def is_on(value: Any) -> bool:
    return bool(_shown(Step.params["disabled"], value) == "true")


def _field(declared: Param) -> dict[str, Any]:
    return {
        "name": declared.name,
        "label": parameter_label(declared.name),
        "help": declared.help,
        "required": declared.required,
        "default": _scalar_text(declared.default) if isinstance(declared.default, str | int) else None,
        "common": any(common.get(declared.name) is declared for common in _COMMON),
        "words": [word for shape in declared.spellings for word in shape.choices],
        **_shape(declared.shape),
    }


def _shape(shape: Shape) -> dict[str, Any]:
    return {
        "kind": shape.kind,
        "role": shape.role,
        "choices": shape.choices,
        "item": shape.item and _shape(shape.item),
        "fields": shape.model and fields_of(shape.model),
    }


def _shown(declared: Param, value: Any) -> Any:
    """A form holds text, lists of text, lists of pairs and lists of nested forms."""
    shape = declared.shape
    if isinstance(value, NullWord) and not (
        shape.kind == "text" and (declared.default is not None or shape.role == "cell")
    ):
        value = None
    if shape.item is None:
        if value is None:
            return declared.default if shape.kind == "text" and isinstance(declared.default, str) else ""
        with suppress(RowmillError):
            if shape.kind in ("boolean", "choice"):
                return _scalar_text(typed_value(shape, value, declared.name))
        return _scalar_text(value)
    with suppress(RowmillError):
        value = declared.read(value) if declared.read and value is not None else value
    if shape.kind == "mapping":
        return [[key, _scalar_text(item)] for key, item in value.items()] if isinstance(value, dict) else []
    items = [] if value is None else value if isinstance(value, list) else [value]
    if model := shape.item.model:
        return [values_of(model, item if isinstance(item, dict) else {}) for item in items]
    return list(map(_scalar_text, items))


def _scalar_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _written(declared: Param, typed: Any) -> Any:
    """None where the recipe need not say anything."""
    shape = declared.shape
    if shape.kind == "mapping":
        same_if_empty = shape.item is not None and shape.item.role == "column"
        return {key: value or (key if same_if_empty else "") for key, value in typed if key} or None
    if shape.item and (model := shape.item.model):
        items = [{name: _written(own, item[name]) for name, own in model.params.items()} for item in typed]
        return [{name: value for name, value in item.items() if value is not None} for item in items] or None
    if shape.item:
        return [item for item in typed if item] or None
    value = typed
    if shape.kind == "boolean":
        value = {"true": True, "false": False}.get(typed, typed)
    elif shape.kind == "integer" and re.fullmatch(r"0|-?[1-9][0-9]{0,14}", typed):
        value = int(typed)
    may_be_empty = shape.kind == "text" and not shape.role and declared.default is not None
    return None if value == declared.default or (value == "" and not may_be_empty) else value
