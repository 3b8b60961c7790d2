from rowmill.declare import param
from rowmill.steps.step import Example, Step
from rowmill.table.table import Table


class Skip(Step):
    """Drop the first rows under the header."""

    n: int = param("How many rows to drop.", default=1, minimum=0)

    examples = (Example("{n: 1}", "Keyword\n(example)\nboots", "Keyword\nboots"),)

    def apply(self, table: Table) -> None:
        table.keep(table.row_places() >= self.n)
