"""The `steamrec` command. Each command imports what it needs, so that the others stay quick."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from steamrec_dagster.errors import SteamrecError

app = typer.Typer(
    help="Validate Steam play logs, train recommenders, and publish only what passes. "
    "Settings are STEAMREC_* variables: see `steamrec settings`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

LENGTH = typer.Option("-k", "--top", min=1, help="How many games.")
SOURCE_HELP = "A file, folder, glob or URL, `kaggle`, or `sample`."
Source = Annotated[
    str | None, typer.Argument(help=f"{SOURCE_HELP} By default the store's last, or the sample.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Export = Annotated[Path | None, typer.Option("-o", "--output", help="Write a .parquet, .json or .csv file.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]

Genres = Annotated[
    list[str] | None, typer.Option(help="Only games of this genre. Repeat it to allow others.")
]
Tags = Annotated[list[str] | None, typer.Option(help="Only games with this tag. Repeat it to allow others.")]
MinPrice = Annotated[float | None, typer.Option(min=0, help="The lowest price. 0.01 leaves out free games.")]
MaxPrice = Annotated[float | None, typer.Option(min=0, help="The highest price.")]
MinYear = Annotated[int | None, typer.Option(help="The first year of release.")]
MaxYear = Annotated[int | None, typer.Option(help="The last year of release.")]
Excluded = Annotated[list[str] | None, typer.Option(help="A title or app id to leave out. May be repeated.")]
FILTERS = ("genre", "tag", "min_price", "max_price", "min_year", "max_year", "exclude")


@app.command()
def run(
    source: Source = None,
    catalog: Annotated[str | None, typer.Option(help="A store catalogue, `kaggle`, or `none`.")] = None,
    publish: Annotated[
        bool, typer.Option(help="With --no-publish: train and report, and leave the live lists alone.")
    ] = True,
) -> None:
    """Validate, train, and publish if every gate passes."""
    from steamrec_dagster.cli.launch import run_graph

    raise typer.Exit(0 if run_graph(source, catalog, publish=publish) else 1)


@app.command()
def ui(
    port: Port = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on. The UI has no login.")] = "127.0.0.1",
) -> None:
    """Start the Dagster UI and its daemon."""
    from steamrec_dagster.cli.launch import open_ui

    open_ui(host, port)


@app.command()
def validate(
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    as_json: AsJson = False,
    quarantine: Annotated[Path | None, typer.Option(help="Write the bad rows to this CSV file.")] = None,
    baseline: Annotated[
        str | None, typer.Option(help="Compare with this earlier export, and use no store.")
    ] = None,
) -> None:
    """Run all data checks. Trains nothing and changes nothing."""
    from steamrec_dagster.cli.validation import check_source

    raise typer.Exit(0 if check_source(source, quarantine, baseline=baseline, as_json=as_json) else 1)


@app.command()
def textbook(
    source: Source = None,
    labels: Annotated[
        Literal["book", "quintiles"] | None,
        typer.Option(help="Stars from fixed cut-offs, or from each game's players."),
    ] = None,
    scoring: Annotated[
        Literal["concat", "dot"] | None, typer.Option(help="One linear layer, or a dot product.")
    ] = None,
    loss: Annotated[Literal["mse", "bpr"] | None, typer.Option(help="Predict stars, or rank games.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="The book trains for 8.")] = None,
) -> None:
    """Train the textbook's model, and explain why it fails. With options, try a repair."""
    from steamrec_dagster.cli.textbook import run_textbook

    succeeded = run_textbook(source, labels=labels, scoring=scoring, loss=loss, epochs=epochs)
    raise typer.Exit(0 if succeeded else 1)


@app.command()
def recommend(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[USER... | --games GAME...]", show_default=False)
    ] = None,
    games: Annotated[
        bool, typer.Option("--games", help="The arguments are titles or app ids that someone likes.")
    ] = False,
    library: Annotated[
        Path | None, typer.Option(help="A GetOwnedGames reply, or a CSV of titles and hours.")
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Every published list, for --output or --json.")
    ] = False,
    unplayed: Annotated[
        bool, typer.Option("--unplayed", help="List catalogue games that the log lacks.")
    ] = False,
    on_unknown: Annotated[
        Literal["raise", "skip", "popular"],
        typer.Option(help="Stop at an unknown user or game, skip it, or give such a user the charts."),
    ] = "raise",
    k: Annotated[int | None, LENGTH] = None,
    genre: Genres = None,
    tag: Tags = None,
    min_price: MinPrice = None,
    max_price: MaxPrice = None,
    min_year: MinYear = None,
    max_year: MaxYear = None,
    exclude: Excluded = None,
    as_json: AsJson = False,
    output: Export = None,
) -> None:
    """List games, with reasons, for a user or for someone new."""
    subjects = [subject for subject in (names, library, everyone) if subject]
    if len(subjects) > 1:
        raise typer.BadParameter("give only one of USER, --games, --library and --all.")
    if everyone and (unplayed or not (output or as_json)):
        raise typer.BadParameter("--all needs --output or --json, and cannot be --unplayed.")
    from steamrec_dagster.cli import lists

    live = lists.open_live()
    filters = _filters(context)
    recommend_for = partial(live.recommend, k=k, unplayed=unplayed, on_unknown=on_unknown, **filters)
    if everyone and not filters:
        table = live.everyone()
        if k:
            table = table[table["rank"] <= k]
    elif everyone:
        table = recommend_for(users=live.users).drop(columns="basis")
    elif library:
        table = recommend_for(games=lists.library_from(library))
    elif names and not games:
        table = recommend_for(users=names)
    else:
        table = recommend_for(games=names or [])
    lists.write_or_show(table, live.version, output, as_json=as_json)


@app.command()
def similar(
    context: typer.Context,
    game: Annotated[str, typer.Argument(help="A title or an app id.")],
    k: Annotated[int, LENGTH] = 10,
    genre: Genres = None,
    tag: Tags = None,
    min_price: MinPrice = None,
    max_price: MaxPrice = None,
    min_year: MinYear = None,
    max_year: MaxYear = None,
    exclude: Excluded = None,
    as_json: AsJson = False,
    output: Export = None,
) -> None:
    """List the games nearest to GAME."""
    from steamrec_dagster.cli import lists

    live = lists.open_live()
    lists.write_or_show(live.similar(game, k, **_filters(context)), live.version, output, as_json=as_json)


def _filters(context: typer.Context) -> dict[str, Any]:
    """The filters that were given to the command."""
    return {name: context.params[name] for name in FILTERS if context.params[name] not in (None, (), [])}


@app.command()
def serve(
    port: Port = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs STEAMREC_TOKEN.")
    ] = "127.0.0.1",
) -> None:
    """Serve the live lists over HTTP."""
    from steamrec_dagster.cli.serve import run_service

    run_service(host, port)


@app.command()
def diff(
    old: Annotated[
        str | None, typer.Argument(help="A version's name or number. By default, the one before NEW.")
    ] = None,
    new: Annotated[str | None, typer.Argument(help="By default, the live version.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two versions: data, model and lists."""
    from steamrec_dagster.cli.diff import show_diff

    show_diff(old, new, as_json=as_json)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what is live and why, the last run, and undelivered alerts."""
    from steamrec_dagster.cli.status import show_status

    show_status(as_json=as_json)


@app.command()
def report(
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it in a browser.")] = True,
) -> None:
    """Open the report of the last run."""
    from steamrec_dagster.cli.operating import show_report

    show_report(browser=browser)


@app.command()
def rollback() -> None:
    """Make the version before the live one live again."""
    from steamrec_dagster.cli.operating import roll_back

    roll_back()


@app.command()
def accept(note: Annotated[str, typer.Option(help="Why, for the record.")] = "") -> None:
    """Let the log that was just blocked through, as a deliberate change."""
    from steamrec_dagster.cli.operating import accept_log

    accept_log(note)


@app.command()
def erase(users: Annotated[list[str], typer.Argument(metavar="USER...")]) -> None:
    """Remove users from the store, for good."""
    from steamrec_dagster.cli.operating import erase_users

    erase_users(users)


@app.command()
def settings() -> None:
    """Show every setting, with its value and meaning."""
    from steamrec_dagster.cli.operating import show_settings

    show_settings()


def main() -> None:
    try:
        app()
    except (SteamrecError, OSError) as error:
        from steamrec_dagster.cli.screen import complain

        complain(str(error))
        sys.exit(1)
