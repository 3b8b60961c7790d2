"""Writing results: to files, streams, buckets and databases, whole or not at all."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rowmill.write.formats import is_joinable, write_part
    from rowmill.write.outputs import Outputs
    from rowmill.write.result import Result

__all__ = ["Outputs", "Result", "is_joinable", "write_part"]

_HOMES = {"Outputs": "outputs", "Result": "result", "is_joinable": "formats", "write_part": "formats"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that reading a recipe's `output` settings does not import Polars.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
