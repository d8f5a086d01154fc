"""The `udserve` command."""

import logging
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import typer

from udserve.cli.faults import Skipper
from udserve.cli.files import byte_progress, find_files
from udserve.cli.inputs import Reading, read_inputs, table_columns
from udserve.cli.outputs import Task, write_all, write_each
from udserve.errors import UdserveError
from udserve.formats.dictionary import packed_dictionary
from udserve.formats.writers import TABLES
from udserve.inference.devices import DeviceChoice
from udserve.options import MEANINGS, Options
from udserve.pipeline.device_choice import choose_devices
from udserve.pipeline.routing import Router
from udserve.store.catalogue import DEFAULT_MODEL, Catalogue
from udserve.workers.interpreter import collect_rarely, switch_often
from udserve.workers.logs import configure_logging

ModelName = Annotated[str, typer.Option(help="A treebank code, language code or name.")]
ModelsFolder = Annotated[
    Path | None, typer.Option(envvar="UDSERVE_MODELS", help="A folder of model folders.")
]
DeviceOption = Annotated[DeviceChoice, typer.Option(envvar="UDSERVE_DEVICE")]
Workers = Annotated[
    int | None,
    typer.Option(envvar="UDSERVE_WORKERS", min=1, help="Processes. Default: one for each CPU."),
]


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )


app = new_app("Universal Dependencies parsing.")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"udserve {version('udserve')}")
        raise typer.Exit


@app.callback()
def _common(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def serve(
    host: Annotated[str, typer.Option(envvar="UDSERVE_HOST")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="UDSERVE_PORT", min=0, max=65535)] = 8000,
    models: ModelsFolder = None,
    device: DeviceOption = "auto",
    workers: Workers = None,
) -> None:
    """Run the HTTP server."""
    from udserve.server.lifecycle import serve
    from udserve.server.settings import read_settings

    configure_logging(logging.INFO)
    switch_often()
    serve(read_settings(host=host, port=port, models=models, device=device, workers=workers))


@app.command()
def parse(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files and folders. Default: standard input.")
    ] = None,
    model: Annotated[
        str, typer.Option(help="A treebank code, language code or name, or auto.")
    ] = DEFAULT_MODEL,
    models: ModelsFolder = None,
    input: Annotated[str, typer.Option(help=MEANINGS["input"], show_default="text")] = "",
    output: Annotated[str, typer.Option(help=MEANINGS["output"])] = "conllu",
    tokenizer: Annotated[str, typer.Option(help=MEANINGS["tokenizer"])] = "",
    tagger: Annotated[bool, typer.Option(help=MEANINGS["tagger"])] = True,
    parser: Annotated[bool, typer.Option(help=MEANINGS["parser"])] = True,
    confidence: Annotated[bool, typer.Option(help=MEANINGS["confidence"])] = False,
    keep: Annotated[bool, typer.Option(help=MEANINGS["keep"])] = False,
    dictionary: Annotated[Path | None, typer.Option(help="Your own corrections, in TOML.")] = None,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help='Each line is a document: {"id": ..., "text": ...}.')
    ] = False,
    meta: Annotated[
        list[str] | None, typer.Option(help="A field of each record to pass on. Repeatable.")
    ] = None,
    on_error: Annotated[
        Literal["stop", "skip"], typer.Option(help="What to do about a bad record.")
    ] = "stop",
    out_dir: Annotated[
        Path | None, typer.Option(help="Write a file for each input here, skipping those done.")
    ] = None,
    device: DeviceOption = "cpu",
    workers: Workers = None,
) -> None:
    """Parse files, or standard input, to standard output."""
    collect_rarely()
    given = input, output, tokenizer, tagger, parser, confidence, keep
    skipper = Skipper() if on_error == "skip" else None
    options = Options.of(dict(zip(MEANINGS, given, strict=True)))._replace(
        dictionary=packed_dictionary(dictionary) if dictionary else b"", skips_faults=bool(skipper)
    )
    options = options if out_dir else options.as_text()
    router, devices = Router(Catalogue(models), model), choose_devices(device, workers)
    by_line = bool(out_dir) and options.output != "parquet"
    files = find_files(paths or [], out_dir)
    reading = Reading(jsonl, meta or [], bool(input) or keep, bool(out_dir), by_line)
    columns = table_columns(files, reading) if options.output in TABLES else None
    task = Task(router, options, columns, devices, skipper, (reading, columns and vars(columns)))
    with byte_progress(files, to_terminal=not out_dir and sys.stdout.isatty()) as advance:
        inputs = read_inputs(files, reading, advance)
        if out_dir:
            write_each(task, inputs, out_dir)
        else:
            write_all(task, inputs, sys.stdout.buffer)
    sys.stdout.buffer.flush()
    if skipper:
        print(skipper.summary(), file=sys.stderr)


@app.command("models")
def list_models(models: ModelsFolder = None) -> None:
    """List the models that are installed or available, with their licences and other names."""
    from udserve.cli.models import print_models

    print_models(models)


@app.command()
def install(
    names: Annotated[list[str], typer.Argument(help="Models, by any of their names.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            envvar="UDSERVE_MODEL_SOURCE",
            help="A checkout, a folder of models, git+URL@COMMIT or hf:OWNER/REPOSITORY.",
            show_default="where udserve came from",
        ),
    ] = None,
    models: Annotated[
        Path | None, typer.Option(envvar="UDSERVE_MODELS", show_default="your data folder")
    ] = None,
) -> None:
    """Fetch models, verify their checksums, and build the large ones."""
    from udserve.cli.models import install_model

    for name in names:
        install_model(name, source, models)


def run(command: typer.Typer) -> None:
    try:
        command()
    except UdserveError as error:
        raise SystemExit(f"error: {error}") from None
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        raise SystemExit(f"error: {where}{error.strerror or error}") from None


def main() -> None:
    run(app)
