"""The settings under `input` as flags, made from their declaration."""

from typing import Any

import click

from rowmill.cli.filters import option_for, read_flag
from rowmill.read.options import InputOptions


def with_input_flags(command: click.Command) -> click.Command:
    command.params += map(option_for, InputOptions.params.values())
    return command


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    given = ((param, flags[param.attribute]) for param in InputOptions.params.values())
    return {param.name: read_flag(param, value) for param, value in given if value not in (None, ())}
