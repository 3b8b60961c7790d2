from rowmill.declare import CellText, Formula, NewColumn, param
from rowmill.names import find_named
from rowmill.steps.step import Example, FormulaStep
from rowmill.table.table import Table
from rowmill.table.value import constant


class AddField(FormulaStep):
    """Add a column with a fixed value or the result of a formula."""

    field: NewColumn = param("The new column. It may replace a column that its own formula reads.")
    value: CellText | None = param("The text to put in every row.", default=None)
    formula: Formula | None = param("The formula to work out for each row.", default=None)
    index: int | None = param("The column's position, from 0. Without it, on the right.", default=None)
    keep_existing: bool = param("If the column is already there, leave it as it is.", default=False)

    examples = (
        Example(
            '{field: CPC, formula: "round({Cost} / {Clicks}, 2)"}',
            """
            Cost,Clicks
            5.35,2
            4,0
            """,
            """
            Cost,Clicks,CPC
            5.35,2,2.68
            4,0,
            """,
        ),
        Example(
            '{field: Share, formula: "{Cost} / sum({Cost})", by: Campaign}',
            """
            Campaign,Cost
            Spring,10
            Summer,5
            Spring,30
            """,
            """
            Campaign,Cost,Share
            Spring,10,0.25
            Summer,5,1
            Spring,30,0.75
            """,
        ),
    )

    def validate(self) -> None:
        super().validate()
        self.require_one("value", "formula")

    def apply(self, table: Table) -> None:
        if self.keep_existing and find_named(self.field, table.names):
            return None
        if self.formula is None:
            return table.add(self.field, constant(self.value or ""), index=self.index)
        formula = self.compiler(table, self.formula)
        sources = [name for wanted in formula.parsed.columns() if (name := table.find(wanted))]
        return table.add(self.field, formula.value(), source=sources, index=self.index)
