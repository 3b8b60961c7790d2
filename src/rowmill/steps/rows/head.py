from rowmill.declare import param
from rowmill.steps.step import Example, Step
from rowmill.table.table import Table


class Head(Step):
    """Keep the first rows."""

    n: int = param("How many rows to keep.", default=10, minimum=0)

    examples = (Example("{n: 1}", "Keyword\nshoes\nboots", "Keyword\nshoes"),)

    def apply(self, table: Table) -> None:
        # A filter, so that the rest of the input is still checked and counted.
        table.keep(table.row_places() < self.n)
