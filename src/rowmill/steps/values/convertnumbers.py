from rowmill.declare import Column, param
from rowmill.steps.step import Example, ReadsCells, RowStep
from rowmill.table.figures import as_numbers
from rowmill.table.table import Table
from rowmill.table.value import number


class ConvertNumbers(ReadsCells, RowStep):
    """Read numbers as reports print them, and write them in plain form.

    Thousands marks, currencies, percentages, exponents and brackets for negatives are understood.
    """

    fields: list[Column] = param("The columns to convert.")

    examples = (
        Example(
            "{fields: [Cost, CTR]}",
            """
            Cost,CTR
            "€1,234.50",12%
            (3.00),--
            """,
            """
            Cost,CTR
            1234.5,0.12
            -3,
            """,
        ),
    )

    def apply(self, table: Table) -> None:
        for field in self.fields:
            value = table[field]
            table.put(value.label, number(as_numbers(table, value)))
