"""Changing a recipe's text. Only what changes is written anew, so comments, layout and spellings stay."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from rowmill.errors import RecipeError, RowmillError
from rowmill.recipe.document import KeyPath, is_adverity_script, parse_document, parse_yaml, write_yaml

_COMMENT = re.compile(r"#.*")


def set_value(text: str, path: KeyPath, value: Any) -> str:
    """Set the value under the keys, or remove it with None. `text` has LF line ends."""
    old = recipe_data(text)
    new = _with_value(old, path, value)
    if path[0] == "input" and "input" not in old and "input" in new:
        before_steps = [key for key in old if key in ("version", "params")]
        new = {key: new[key] for key in (*before_steps, "input", *old)}
    return _rewritten(text, old, {key: item for key, item in new.items() if item != {} or key != path[0]}, None)


def arrange_steps(text: str, order: Sequence[int | dict[str, Any]]) -> str:
    """Give the recipe these steps: each is the index of a present one, which takes its comments along, or a new one."""
    old = recipe_data(text)
    steps = [old["steps"][item] if isinstance(item, int) else item for item in order]
    return _rewritten(text, old, old | {"steps": steps}, [item if isinstance(item, int) else None for item in order])


def recipe_data(text: str) -> dict[str, Any]:
    data = parse_document(text).data
    if data is not None and not isinstance(data, dict):
        raise RecipeError("A recipe is a mapping with the key steps.", "Start it with a line steps:.")
    return data or {}


def _with_value(data: Any, path: KeyPath, value: Any) -> Any:
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        # A step without parameters may be written as its bare name.
        item = {data[key]: None} if isinstance(data[key], str) else data[key]
        return [*data[:key], _with_value(item, rest, value) if rest else value, *data[key + 1 :]]
    mapping = dict(data) if isinstance(data, dict) else {}
    mapping[key] = _with_value(mapping.get(key), rest, value) if rest else value
    if mapping[key] is None:
        del mapping[key]
    return mapping


def _rewritten(text: str, old: dict[str, Any], new: dict[str, Any], order: list[int | None] | None) -> str:
    if _same(old, new) and (order is None or order == list(range(len(order)))):
        return text
    if not old:
        return (text.rstrip("\n") + "\n" if text.strip() else "") + write_yaml(new)
    if is_adverity_script(text):
        return write_yaml(new)
    splicer = _Splicer(text, order)
    result = splicer.document(old, new)
    with suppress(RowmillError):
        if _same(parse_yaml(result).data, new):
            return result
    if splicer.comments(0, len(text)):
        cause = "This part of the recipe is written in a way that a form cannot change, such as with an alias."
        raise RecipeError(cause, "Change it in the recipe's text.")
    return write_yaml(new)


def _as_read(value: Any) -> Any:
    if isinstance(value, dict):
        return {"pairs": [(key, _as_read(item)) for key, item in value.items()]}
    if isinstance(value, list):
        return list(map(_as_read, value))
    return str(value).lower() if isinstance(value, int) else value


def _same(one: Any, other: Any) -> bool:
    return bool(_as_read(one) == _as_read(other))


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return write_yaml({"k": value})[3:-1]


class _Entry(NamedTuple):
    """A pair of a mapping or an item of a list, without the comment after it."""

    start: int
    head_end: int  # of the key, or of the dash
    value: Any
    end: int


class _Wanted(NamedTuple):
    source: int | None  # the present entry that it is made from
    key: str | None
    value: Any


class _Splicer:
    def __init__(self, text: str, order: list[int | None] | None) -> None:
        from ruamel.yaml import YAML

        self.text, self.order = text, order
        self.root = YAML(typ="base", pure=True).compose(text)
        self.displaced: list[str] = []  # comments whose place has gone; they move above the nearest line
        masked = list(text)
        for node in _walk(self.root):
            if node.id == "scalar" and (node.value or node.style):
                span = slice(node.start_mark.index, node.end_mark.index)
                masked[span] = re.sub(r"\S", "x", text[span])
        self.masked = "".join(masked)  # here a # always starts a comment
        self.bare = _COMMENT.sub(lambda found: " " * len(found[0]), self.masked)

    def comments(self, start: int, end: int) -> list[str]:
        return _COMMENT.findall(self.masked, start, end)

    def document(self, old: dict[str, Any], new: dict[str, Any]) -> str:
        start, end, written = self._collection(self.root, old, new, ())
        return "".join(f"{comment}\n" for comment in self.displaced) + self.text[:start] + written + self.text[end:]

    def _collection(self, node: Any, old: Any, new: Any, path: KeyPath) -> tuple[int, int, str]:
        """The stretch of text that the node takes, and what replaces it."""
        entries = self._entries(node)
        present = list(old.items()) if isinstance(old, dict) else [(None, item) for item in old]
        if len(entries) != len(present):  # merged in with <<; the check of the result refuses this
            return 0, 0, ""
        wanted = self._pair(old, new, path)

        def written(want: _Wanted) -> str:
            if want.source is not None:
                key, value = present[want.source]
                return self._entry(entries[want.source], key, value, want, path, bool(node.flow_style))
            if want.key is None:
                return _inline(want.value) if node.flow_style else f"- {_block_item(want.value)}"
            if want.key == "steps" and not path and not node.flow_style:
                return write_yaml({"steps": want.value})[:-1]
            return f"{_inline(want.key)}: {_inline(want.value)}"

        if not node.flow_style:
            return self._block(entries, wanted, written, drops_comments=path == ("steps",))
        start, end = entries[0].start, entries[-1].end
        gaps = [self.text[one.end : following.start] for one, following in pairwise(entries)]
        if [want.source for want in wanted[: len(entries)]] != list(range(len(entries))):
            kept = [entries[want.source] for want in wanted if want.source is not None]
            found = _COMMENT.finditer(self.masked, start, end)
            self.displaced += [at[0] for at in found if not any(each.start <= at.start() < each.end for each in kept)]
            gaps = []
        gaps = ["", *gaps, *[", "] * len(wanted)]
        return start, end, "".join(gap + written(want) for gap, want in zip(gaps, wanted, strict=False))

    def _pair(self, old: Any, new: Any, path: KeyPath) -> list[_Wanted]:
        """Find the present entry for each new one: an equal one, or else the one that stood in its place."""
        if path == ("steps",) and self.order is not None:
            return [_Wanted(source, None, item) for source, item in zip(self.order, new, strict=True)]
        free = dict(enumerate(old))
        sources: list[int | None] = []
        for at, item in enumerate(new):
            places = [at] if len(old) == len(new) and isinstance(new, list) else list(free)
            sources.append(next((place for place in places if _same(free[place], item)), None))
            free.pop(-1 if sources[-1] is None else sources[-1], None)
        sources = [at if source is None and at in free else source for at, source in enumerate(sources)]
        pairs = new.items() if isinstance(new, dict) else [(None, item) for item in new]
        return [_Wanted(source, *pair) for source, pair in zip(sources, pairs, strict=True)]

    def _entry(self, entry: _Entry, key: str | None, old: Any, want: _Wanted, path: KeyPath, flow: bool) -> str:
        text, new, node = self.text, want.value, entry.value
        head = text[entry.start : entry.head_end] if key == want.key else _inline(want.key)
        inner = (*path, key if key is not None else want.source or 0)
        if _same(old, new) and not (inner == ("steps",) and self.order):
            return head + text[entry.head_end : entry.end]
        if old and new and any(isinstance(old, kind) and isinstance(new, kind) for kind in (dict, list)):
            start, end, written = self._collection(node, old, new, inner)
            return head + text[entry.head_end : start] + written + text[end : entry.end]
        if node.id == "scalar" and old is not None and isinstance(new, str | int) and node.style not in ("|", ">"):
            return head + text[entry.head_end : node.start_mark.index] + _inline(new)
        if inner != ("steps",):
            self.displaced += self.comments(entry.start, entry.end)
        elif new and not flow:
            self.displaced += self.comments(entry.start, self._line_end(entry.end))
            return head + ":" + "".join(f"\n{' ' * self._column(entry.start)}  - {_block_item(step)}" for step in new)
        if key is None:
            return _inline(new) if flow else f"- {_block_item(new)}"
        return f"{head}: {_inline(new)}"

    def _block(
        self, entries: list[_Entry], wanted: list[_Wanted], written: Callable[[_Wanted], str], drops_comments: bool
    ) -> tuple[int, int, str]:
        """Each entry has the lines above it and the rest of its last line. A step's comments go when it goes."""
        text, indent = self.text, " " * self._column(entries[0].start)
        start = entries[0].start - len(indent)
        shares_line = bool(self.bare[start : entries[0].start].strip())
        while drops_comments and (above := text[: max(start - 1, 0)].rpartition("\n")[2]).lstrip().startswith("#"):
            start -= len(above) + 1
        ends = [self._block_end(entry) for entry in entries]
        starts = [start, *(end + 1 for end in ends)]
        leads = [text[at : entry.start - len(indent)] for at, entry in zip(starts, entries, strict=False)]
        chunks, left = [], [""] * (len(wanted) + 1)
        for at in sorted(set(range(len(entries))) - {want.source for want in wanted}):
            detached = leads[at].rpartition("\n\n")
            remarks = "".join(f"{indent}{comment}\n" for comment in self.comments(starts[at], ends[at]))
            left[min(at, len(wanted))] += "".join(detached[:2]) * ("#" in detached[0]) if drops_comments else remarks
        outer = self.displaced
        for at, want in enumerate(wanted):
            self.displaced, source = [], want.source
            body = written(want)
            lead, tail = ("", "") if source is None else (leads[source], text[entries[source].end : ends[source]])
            moved = "".join(f"{indent}{comment}\n" for comment in self.displaced)
            chunks.append(left[at] + lead + moved + indent + body + ("" if tail.strip() in self.displaced else tail))
        self.displaced = outer
        lines = "\n".join([*chunks, *left[-1].splitlines()])
        return (entries[0].start, ends[-1], lines.lstrip(" ")) if shares_line else (start, ends[-1], lines)

    def _entries(self, node: Any) -> list[_Entry]:
        entries: list[_Entry] = []
        for child in node.value:
            key, value = child if node.id == "mapping" else (None, child)
            if key is not None:
                start, head_end = key.start_mark.index, key.end_mark.index
            elif node.flow_style:
                start = head_end = value.start_mark.index
            else:
                start = self.bare.find("-", entries[-1].end if entries else node.start_mark.index)
                head_end = start + 1
            entries.append(_Entry(start, head_end, value, self._value_end(value, head_end, key is not None)))
        return entries

    def _value_end(self, node: Any, head_end: int, keyed: bool) -> int:
        if node.start_mark.index < head_end and (alias := re.compile(r"\*[^\s,\]}]+").search(self.bare, head_end)):
            return alias.end()
        if node.id == "scalar" and not (node.value or node.style):
            return self.bare.find(":", head_end) + 1 if keyed else head_end
        if node.id == "scalar" or node.flow_style:
            return len(self.text[: node.end_mark.index].rstrip())
        return self._block_end(self._entries(node)[-1])

    def _block_end(self, entry: _Entry) -> int:
        """Comment lines that are indented further than an entry belong to it."""
        deeper = re.compile(rf"(?:\n {{{self._column(entry.start) + 1},}}#.*)*")
        found = deeper.match(self.masked, self._line_end(entry.end))
        return found.end() if found else entry.end

    def _line_end(self, at: int) -> int:
        return end if (end := self.text.find("\n", at)) >= 0 else len(self.text)

    def _column(self, at: int) -> int:
        return at - self.text.rfind("\n", 0, at) - 1


def _block_item(value: Any) -> str:
    """A step is its name and then its parameters, on one line."""
    return _inline(value)[1:-1] if isinstance(value, dict) and len(value) == 1 else _inline(value)


def _walk(node: Any) -> Iterator[Any]:
    yield node
    if node.id != "scalar":
        for child in node.value:
            for part in child if node.id == "mapping" else [child]:
                yield from _walk(part)
