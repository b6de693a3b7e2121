"""afterdraw token"""

import sys
from typing import Annotated

import typer

from afterdraw import folder
from afterdraw.access.roles import Role
from afterdraw.cli.output import AsJson, print_json, print_table
from afterdraw.cli.remote import Data, connect
from afterdraw.problems import quoted

app = typer.Typer(help="Make, list and revoke tokens.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="What will use it.")],
    role: Annotated[list[Role], typer.Option(help="Repeat it for several; learner only alone.")],
    stream: Annotated[list[str], typer.Option(help="Repeat it for several; '*' means all.")],
    data: Data = folder.DEFAULT,
    as_json: AsJson = False,
) -> None:
    """Make a token for a program. Only the token goes to standard output."""
    grant = {"name": name, "roles": role, "streams": stream}
    reply = connect(data).call("POST", "/v1/tokens", grant)
    if as_json:
        print_json(reply)
    else:
        print(f"Made token {reply['id']}. Its secret is shown only this once.", file=sys.stderr)
        print(reply["token"])


@app.command("list")
def list_tokens(data: Data = folder.DEFAULT, as_json: AsJson = False) -> None:
    """List the live tokens, invited people's too."""
    reply = connect(data).call("GET", "/v1/tokens")
    if as_json:
        print_json(reply)
    else:
        rows = [
            (str(t["id"]), t["name"], " ".join(t["roles"]), " ".join(t["streams"]))
            for t in reply["tokens"]
        ]
        print_table(["Id", "Name", "Roles", "Streams"], rows)


@app.command()
def revoke(
    token_id: Annotated[int, typer.Argument(metavar="ID", help="From `afterdraw token list`.")],
    data: Data = folder.DEFAULT,
) -> None:
    """Revoke a token at once. For a person, this ends their sessions."""
    remote = connect(data)
    names = {token["id"]: token["name"] for token in remote.call("GET", "/v1/tokens")["tokens"]}
    remote.call("DELETE", f"/v1/tokens/{token_id}")
    if token_id in names:
        print(f"Revoked token {token_id}, {quoted(names[token_id])}.")
    else:
        print(f"Token {token_id} was revoked already.")
