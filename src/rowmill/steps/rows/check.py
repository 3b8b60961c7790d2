from typing import Literal

from rowmill.declare import Formula, param
from rowmill.steps.step import Example, FormulaStep
from rowmill.table.problems import problem
from rowmill.table.table import Table
from rowmill.table.value import EMPTY


class Check(FormulaStep):
    """Require a condition of every row: stop the run, reject the row, or flag it in a Problems column."""

    condition: Formula = param("What must hold. An empty result is false.")
    action: Literal["error", "reject", "flag"] = param("What to do with a row that fails.", default="error")
    message: str | None = param("The reason to give. Without it, the condition is quoted.", default=None)

    examples = (
        Example(
            '{condition: "{Clicks} <= {Impressions}", action: flag, message: more clicks than impressions}',
            """
            Clicks,Impressions
            9,10
            11,10
            """,
            """
            Clicks,Impressions,Problems
            9,10,
            11,10,more clicks than impressions
            """,
        ),
    )

    def apply(self, table: Table) -> None:
        formula = self.compiler(table, self.condition)
        holds = formula.condition()
        used = [name for name in formula.parsed.columns() if table.find(name)]
        reason = self.message or f"The check {formula.parsed.text} failed"
        fix = "Mend the row, or give the step action: reject or action: flag."
        blamed = table[used[0]] if used and self.action == "error" else EMPTY
        problem(table, ~holds, reason, fix, action=self.action, value=blamed)
