from rowmill.declare import FilePath, param
from rowmill.steps.step import Example, Step


class Include(Step):
    """Run the steps of another recipe here.

    Its subtables are private to it, and its `input` and `output` settings are not used.
    """

    recipe: FilePath = param("The recipe's file, relative to this one.")
    set: dict[str, str] = param("Values for its params.", default={})

    examples = (
        Example(
            "{recipe: tidy.yaml}",
            "Email\nAnn@Example.com",
            "Email\nann@example.com",
            {"tidy.yaml": "steps:\n  - text: {fields: [Email], case: lower}"},
        ),
    )
