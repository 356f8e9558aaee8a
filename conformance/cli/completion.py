"""Completion in the shell, by argcomplete. It is imported only when the shell asks."""

import argparse
from collections.abc import Callable, Iterable

from conformance.cli import options as shared
from conformance.record import sources
from conformance.releases.table import RECIPES


def add_to(commands: shared.Commands) -> None:
    examples = """
        completion bash > ~/.local/share/bash-completion/completions/conformance
        completion zsh >> ~/.zshrc
        completion fish > ~/.config/fish/completions/conformance.fish
    """
    parser = shared.command(
        commands, "completion", perform, "print a script that completes commands", examples
    )
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], metavar="SHELL", help="%(choices)s")


def perform(options: argparse.Namespace) -> int:
    from argcomplete import shellcode

    print(shellcode(["conformance"], shell=options.shell))
    return 0


def complete(parser: argparse.ArgumentParser, commands: Iterable[argparse.ArgumentParser]) -> None:
    """Answers the shell, and ends the process."""
    from argcomplete import autocomplete

    for command in commands:
        for action in command._actions:  # argparse has no public list of them.
            if completer := _COMPLETERS.get(action.dest):
                action.completer = completer  # type: ignore[attr-defined]
    autocomplete(parser, always_complete_options=False)


def _releases(**_: object) -> list[str]:
    return [*RECIPES, "latest"]


def _ids(parsed_args: argparse.Namespace, **_: object) -> list[str]:
    return [name for source in _sources(parsed_args) for name in source.ids()]


def _ops(prefix: str, parsed_args: argparse.Namespace, **_: object) -> list[str]:
    ops = [op for source in _sources(parsed_args) for op in source.without_findings.ops]
    return ops if "." in prefix else [op.rpartition(".")[2] for op in ops]


def _sources(options: argparse.Namespace) -> list[sources.Source]:
    """`diff` takes a list of runs, and some commands take none."""
    given = getattr(options, "run", None)
    if isinstance(given, list):
        given = given[0] if given else None
    return [source for source in sources.candidates(given) if source.path.exists()]


_COMPLETERS: dict[str, Callable[..., Iterable[str]]] = {
    **dict.fromkeys(["paddle", "old", "new", "against", "regressed_in", "fixed_in"], _releases),
    "id": _ids,
    "op": _ops,
}
