"""The `rockbridge` command."""

import typer

from rockbridge.commands import stages
from rockbridge.commands.forecast import forecast
from rockbridge.commands.view import view

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
stages.register(app)
app.command()(forecast)
app.command()(view)


@app.callback()
def main() -> None:
    """From the readings of a moving rock slope to its strength, safety factor and runout."""
