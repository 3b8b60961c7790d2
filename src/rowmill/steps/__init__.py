"""The catalogue. A step is a file named after it in one of the folders here, and is imported only when it is used."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from rowmill.errors import RecipeError, near_match, quoted

if TYPE_CHECKING:
    from rowmill.steps.step import Step

TOPICS = ("text", "rows", "columns", "values", "tables")


@cache
def step_topics() -> dict[str, str]:
    """Every step's name, with its folder."""
    return {
        file.removesuffix(".py"): topic
        for topic in TOPICS
        for file in sorted(os.listdir(os.path.join(__path__[0], topic)))
        if file.endswith(".py") and not file.startswith("_")
    }


def step_class(name: str) -> "type[Step]":
    if name not in step_topics():
        raise RecipeError(f"There is no step {quoted(name)}.", near_match(name, step_topics()))
    module = import_module(f"{__name__}.{step_topics()[name]}.{name}")
    return next(value for key, value in vars(module).items() if key.lower() == name and isinstance(value, type))


def catalogue() -> "dict[str, type[Step]]":
    return {name: step_class(name) for name in step_topics()}
