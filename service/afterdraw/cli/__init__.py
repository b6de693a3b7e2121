"""The command line. Commands that run a server import it when called, so the rest start quickly."""

import sys

import typer

from afterdraw.cli import (
    auditing,
    backups,
    demo,
    estimate,
    experiment,
    export,
    importing,
    invite,
    plan,
    serve,
    status,
    stream,
    token,
    witness,
)
from afterdraw.client import AfterdrawError
from afterdraw.problems import SetupError

app = typer.Typer(
    help="Counterfactual oversight: commit every decision, then draw the ones that people check.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(demo.demo)
app.add_typer(stream.app, name="stream")
app.add_typer(token.app, name="token")
app.command()(invite.invite)
app.command()(status.status)
app.command()(estimate.estimate)
app.command()(plan.plan)
app.command("import")(importing.import_file)
app.command()(export.export)
app.command()(experiment.experiment)
for command in (auditing.log, auditing.verify, witness.witness, backups.backup, backups.restore):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="afterdraw")
    except (SetupError, AfterdrawError) as error:
        sys.exit(f"afterdraw: {error}")
