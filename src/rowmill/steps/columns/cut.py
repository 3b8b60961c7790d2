from rowmill.declare import param
from rowmill.errors import DataError, listed
from rowmill.steps.columns._chosen import ChoosesColumns
from rowmill.steps.step import Example
from rowmill.table.table import Table


class Cut(ChoosesColumns):
    """Keep only some columns, in the order given."""

    exact: bool = param("Stop unless the header is just these fields, in this order.", default=False)

    examples = (
        Example("{fields: [Cost, Day, Note], missing: empty}", "Day,Clicks,Cost\nMon,3,5", "Cost,Day,Note\n5,Mon,"),
    )

    def apply(self, table: Table) -> None:
        if self.exact and table.names != self.fields:
            cause = f"The header is {listed(table.names, 100)}, but {listed(self.fields, 100)} is expected."
            raise DataError(cause, "Check that this is the right export, or change the expected names.")
        self.arrange(table, self.chosen(table))
