from rowmill.steps.columns._chosen import ChoosesColumns
from rowmill.steps.step import Example
from rowmill.table.table import Table


class Reorder(ChoosesColumns):
    """Move columns to the front. The others follow as they were."""

    examples = (Example("{fields: [Cost]}", "Day,Clicks,Cost\nMon,3,5", "Cost,Day,Clicks\n5,Mon,3"),)

    def apply(self, table: Table) -> None:
        self.arrange(table, list(dict.fromkeys([*self.chosen(table), *table.names])))
