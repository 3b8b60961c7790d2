from rowmill.declare import Column, Formula, param
from rowmill.steps.step import Example, FormulaStep
from rowmill.table.table import Table


class Convert(FormulaStep):
    """Change a column in place, with a formula."""

    field: Column = param("The column to change.")
    formula: Formula = param("Its new value.")

    examples = (Example('{field: Cost, formula: "{Cost} / 1000000"}', "Cost\n12500000", "Cost\n12.5"),)

    def apply(self, table: Table) -> None:
        table.put(table.name(self.field), self.compiler(table, self.formula).value())
