"""afterdraw stream"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from afterdraw import folder
from afterdraw.cli.output import AsJson, print_json, print_table
from afterdraw.cli.remote import Data, StreamName, connect
from afterdraw.problems import SetupError

app = typer.Typer(help="Make, change and list streams.", no_args_is_help=True)

_RATE = typer.Option(help="The least share of decisions to review: above 0, and at most 1.")
RubricFile = Annotated[Path | None, typer.Option(help="A JSON file with the rubric.")]
ReviewsPerDay = Annotated[
    float | None, typer.Option(help="Raise the rate as needed to give this many; 0 stops that.")
]
MaxRate = Annotated[float | None, typer.Option(help="The cap for --reviews-per-day.")]
RequestsPerDay = Annotated[
    int | None, typer.Option(help="How many reviews the learner may ask for in a day.")
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(help="A JSON file with any other settings, such as boosts and alarms."),
]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise SetupError(f"{path} must hold a JSON object.")
    return value


def _body(settings: Path | None, rubric: Path | None, **options: Any) -> dict[str, Any]:
    body = _read_json(settings) if settings else {}
    body |= {name: value for name, value in options.items() if value is not None}
    if rubric:
        body["rubric"] = _read_json(rubric)
    if body.get("reviews_per_day") == 0:
        body["reviews_per_day"] = None
    return body


def _print(stream: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(stream)
        return
    questions = ", ".join(f"{q['name']} ({q['type']})" for q in stream["rubric"]["questions"])
    print(f"Stream        {stream['name']}")
    print(f"Rate          {stream['current_rate']:g} now, and never below {stream['rate']:g}")
    print(f"Rubric        version {stream['rubric_version']}: {questions}")
    print(f"Verifier key  {stream['verifier_key']}")


@app.command()
def create(
    name: StreamName,
    rate: Annotated[float, _RATE],
    rubric: RubricFile = None,
    reviews_per_day: ReviewsPerDay = None,
    max_rate: MaxRate = None,
    requests_per_day: RequestsPerDay = None,
    settings: SettingsFile = None,
    data: Data = folder.DEFAULT,
    as_json: AsJson = False,
) -> None:
    """Make a stream."""
    body = _body(
        settings,
        rubric,
        name=name,
        rate=rate,
        reviews_per_day=reviews_per_day,
        max_rate=max_rate,
        requests_per_day=requests_per_day,
    )
    _print(connect(data).call("POST", "/v1/streams", body), as_json)


@app.command("set")
def change(
    name: StreamName,
    rate: Annotated[float | None, _RATE] = None,
    rubric: RubricFile = None,
    reviews_per_day: ReviewsPerDay = None,
    max_rate: MaxRate = None,
    requests_per_day: RequestsPerDay = None,
    settings: SettingsFile = None,
    data: Data = folder.DEFAULT,
    as_json: AsJson = False,
) -> None:
    """Change a stream's settings, for decisions from now on."""
    body = _body(
        settings,
        rubric,
        rate=rate,
        reviews_per_day=reviews_per_day,
        max_rate=max_rate,
        requests_per_day=requests_per_day,
    )
    _print(connect(data, name).call("PATCH", "", body), as_json)


@app.command()
def show(name: StreamName, data: Data = folder.DEFAULT, as_json: AsJson = False) -> None:
    """Print a stream's settings and verifier key."""
    _print(connect(data, name).call("GET", ""), as_json)


@app.command("list")
def list_streams(data: Data = folder.DEFAULT, as_json: AsJson = False) -> None:
    """List the streams."""
    reply = connect(data).call("GET", "/v1/streams")
    if as_json:
        print_json(reply)
    else:
        rows = [
            (s["name"], f"{s['current_rate']:g}", s["rubric_version"]) for s in reply["streams"]
        ]
        print_table(["Stream", "Rate", "Rubric version"], rows)
