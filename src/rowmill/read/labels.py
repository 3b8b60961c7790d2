"""What a row's words and gaps say about whether it is a total."""

from enum import Enum
from typing import NamedTuple

from rowmill.read import words
from rowmill.read.rows import Columns, Kind, Row


class Wording(Enum):
    PLAIN = "plain"  # Total: Account, Grand Total
    BARE = "bare"  # Total
    GROUP = "group"  # North Total
    STATISTIC = "statistic"  # Count, Average


class Label(NamedTuple):
    position: int
    wording: Wording


_WORDINGS = (
    (words.TOTAL_LABEL, Wording.PLAIN),
    (words.TOTAL_WORD, Wording.BARE),
    (words.GROUP_TOTAL, Wording.GROUP),
    (words.STATISTIC, Wording.STATISTIC),
)
_LONGEST_LABEL = 120


def label_of(row: Row) -> Label | None:
    if not words.HINT_OF_TOTAL.search(row.text):
        return None
    for pattern, wording in _WORDINGS:
        for position in row.filled:
            if len(row.cells[position]) <= _LONGEST_LABEL and pattern.match(row.cells[position]):
                return Label(position, wording)
    return None


def has_gap(row: Row, columns: Columns) -> bool:
    """Whether the row is blank or dashes in a column that the data fills."""
    gaps = [position for position in range(columns.width) if row.kind(position) is Kind.EMPTY]
    return any(columns.is_filled(position) and (columns.rows or columns.header.cell(position)) for position in gaps)


def has_own_key(row: Row, label: Label, columns: Columns) -> bool:
    """Whether a new ID or name stands before the label, as in `1043,Total: 3 items`."""
    if label.position >= columns.width or words.GRAND_TOTAL.match(row.cells[label.position]):
        return False
    for position in row.filled[: row.filled.index(label.position)]:
        cell, values = row.cell(position), columns.values(position)
        if row.kind(position) is Kind.FIGURE:
            is_key = position == row.filled[0] and cell.isdigit()
            is_key = is_key and not words.ADDITIVE_NAME.search(columns.header.cell(position))
        else:
            is_key = row.kind(position) in (Kind.TEXT, Kind.ADDRESS)
        if is_key and len(values) == len(columns.rows) > 0 and cell not in values:
            return True
    return False


def sums_needed(row: Row, label: Label | None, columns: Columns) -> int | None:
    """How many columns must add up to a row without a plain label. None if it has a name of its own."""
    named = [
        position
        for position in columns.of_kind(Kind.TEXT, Kind.DATE, Kind.ADDRESS)
        if 2 * sum(other.kind(position) is not Kind.EMPTY for other in columns.rows) > len(columns.rows)
    ]
    nameless = [position for position in named if row.kind(position) is Kind.EMPTY]
    if label:
        nameless.append(label.position)
    if not nameless:
        return None
    needed = 2 if label and label.wording is Wording.GROUP and not has_gap(row, columns) else 1
    for position in set(named).difference(nameless):
        cell, leading = row.cell(position), position < min(nameless)
        if words.MIXED.match(cell) or (row.kind(position) is Kind.DATE and not leading):
            continue
        if columns.values(position) != {cell}:
            return None
        # A total repeats what all rows share, such as the period or the currency; but so might a row of data.
        if leading and row.kind(position) is not Kind.DATE and not words.CURRENCY_CODE.fullmatch(cell):
            needed = 2
    return needed
