from rowmill.declare import Formula, param
from rowmill.steps.step import Example, FormulaStep
from rowmill.table.table import Table


class Select(FormulaStep):
    """Keep the rows for which a condition holds."""

    where: Formula = param("The condition. An empty result is false.")
    complement: bool = param("Keep the other rows instead.", default=False)

    examples = (
        Example(
            """{where: "{Clicks} > 9 and {Status} != 'Paused'"}""",
            """
            Status,Clicks
            Live,10
            Live,9
            Paused,100
            """,
            """
            Status,Clicks
            Live,10
            """,
        ),
        Example(
            '{where: "rank() == 1", by: Campaign, order: -Cost}',
            """
            Campaign,Keyword,Cost
            Spring,shoes,9
            Spring,boots,30
            Summer,hats,5
            """,
            """
            Campaign,Keyword,Cost
            Spring,boots,30
            Summer,hats,5
            """,
        ),
    )

    def apply(self, table: Table) -> None:
        holds = self.compiler(table, self.where).condition()
        table.keep(~holds if self.complement else holds)
