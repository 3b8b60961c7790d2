from rowmill.steps.columns._chosen import ChoosesColumns
from rowmill.steps.step import Example
from rowmill.table.table import Table


class Cut(ChoosesColumns):
    """Keep only some columns, in the order given."""

    examples = (
        Example("{fields: [Cost, Day, Note], missing: empty}", "Day,Clicks,Cost\nMon,3,5", "Cost,Day,Note\n5,Mon,"),
    )

    def apply(self, table: Table) -> None:
        self.arrange(table, self.chosen(table))
