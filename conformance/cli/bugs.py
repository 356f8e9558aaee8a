import argparse

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.globs import select_ops
from conformance.releases.select import matching
from conformance.report import terminal
from conformance.run.record import Finding, Run


def add_to(commands: shared.Commands) -> None:
    examples = "bugs\nbugs --paddle 2.4.2 --op pow\nbugs --format json"
    parser = shared.command(commands, "bugs", perform, "list which release has which bug", examples)
    shared.add_paddle(parser)
    shared.add_op(parser)
    shared.add_run(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    run = shared.read_run(options)
    releases = _releases(options.paddle, run)
    ops = set(select_ops(options.op, {op: it.exercised for op, it in run.coverage.items()}))

    def concerns(finding: Finding) -> bool:
        return any(name in releases and ops & set(seen.ops) for name, seen in finding.observations.items())

    print(terminal.bugs(list(filter(concerns, run.findings)), releases, options.format))
    return 0


def _releases(words: list[str], run: Run) -> list[str]:
    chosen = set()
    for word in words or ["all"]:
        if not (found := matching(word.strip(), run.release_names)):
            raise ConformanceError(f"This run has no release {word}. It has {', '.join(run.release_names)}.")
        chosen.update(found)
    return [name for name in run.release_names if name in chosen]
