import polars as pl

from rowmill.declare import Column, NewColumn, param
from rowmill.errors import RecipeError
from rowmill.steps.step import ColumnStep, Example
from rowmill.table.stacking import merge_values
from rowmill.table.table import Table
from rowmill.table.value import Value


class Melt(ColumnStep):
    """Turn columns into rows: one row for each cell, with its column's name beside it."""

    key: list[Column] = param("The columns that stay. Without them, all that are not variables.", default=[])
    variables: list[Column] = param("The columns to turn into rows. Without them, all but the key.", default=[])
    variablefield: NewColumn = param("The column for their names.", default="variable")
    valuefield: NewColumn = param("The column for their cells.", default="value")

    examples = (
        Example(
            "{key: Keyword, variablefield: Month, valuefield: Searches}",
            """
            Keyword,Jan,Feb
            boots,90,70
            """,
            """
            Keyword,Month,Searches
            boots,Jan,90
            boots,Feb,70
            """,
        ),
    )

    def apply(self, table: Table) -> None:
        key, variables = ([table.name(name) for name in names] for names in (self.key, self.variables))
        variables = variables or [name for name in table.names if name not in key]
        key = key or [name for name in table.names if name not in variables]
        if not variables:
            raise RecipeError("Every column is in the key, so there is nothing to melt.", "Take some out of key.")
        value, cells = merge_values(table, self.valuefield, [table[name] for name in variables])
        lists = [pl.concat_list(parts) for parts in zip(*cells, strict=True)]
        names = pl.lit(variables, pl.List(pl.String)).alias(table.run.new_slot())
        slots = [expr.meta.output_name() for expr in (*lists, names)]
        table.reshape(table.frame.with_columns(*lists, names).explode(slots))
        table.multiplied = True
        table.columns = {name: table.columns[name] for name in key}
        table.add(self.variablefield, Value(pl.col(slots[-1]), pl.String()))
        table.add(self.valuefield, value)
