import argparse
from pathlib import Path

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.files import write_whole
from conformance.record import schema, sources

_REPORT_OF_THE_RECORD = Path("conformance-report.html")


def add_to(commands: shared.Commands) -> None:
    examples = "report --open\nreport --run recorded --out site/index.html"
    parser = shared.command(commands, "report", perform, "write the HTML report of a run", examples)
    parser.add_argument("--open", action="store_true", help="and show it in the browser")
    shared.add_run(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"default: index.html beside the run, or {_REPORT_OF_THE_RECORD} for the recorded one",
    )


def perform(options: argparse.Namespace) -> int:
    import webbrowser

    from conformance.api import record as api_record
    from conformance.cli.remembered import remembered_page
    from conformance.report import html, output_dir

    source = sources.candidates(options.run)[0]
    source.announce()
    beside = (source.path.parent if source.path.is_file() else source.path) / html.FILE
    path: Path = options.out or (_REPORT_OF_THE_RECORD if source.is_recorded else beside)
    if path.is_dir():
        path /= html.FILE
    output_dir.refuse_to_overwrite(path, html.SIGNATURE)
    path.parent.mkdir(parents=True, exist_ok=True)

    def page() -> str:
        run = schema.read(source.path)
        return html.page(run, api_record.completed(api_record.read(source.path), run.release_names))

    write_whole(path, remembered_page(source.path, page) if source.is_recorded else page())
    print(path, flush=True)
    if options.open and not webbrowser.open(path.absolute().as_uri()):
        raise ConformanceError(f"No browser could be started. Open {path} yourself, or set BROWSER.")
    return 0
