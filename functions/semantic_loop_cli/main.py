"""Seed the ways to say a thing, select one per request, ingest what happened."""

import argparse
import ast
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from semantic_loop.errors import (
    ConfigurationError,
    SemanticLoopError,
    UnavailableError,
    ValidationError,
)
from semantic_loop.wiring.settings import DEFAULT_FILE, read_settings
from semantic_loop_cli import commands
from semantic_loop_cli.terminal_text import harmless

_PROGRAM = "semantic-loop"
_FAILED = 1
_EXIT_CODES = {ValidationError: 2, ConfigurationError: 3, UnavailableError: 4}
_WRONG_PATH = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)
_KILLED_BY = 128  # Plus the signal's number, as shells report it.


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every script.
    try:
        arguments = _parse(words)
        _export_paths(arguments.config)
        code: int = arguments.run(arguments) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _KILLED_BY + signal.SIGINT
    except BrokenPipeError:  # The reader has left, as `head` does; the last flush must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except Exception as error:
        if "--debug" in words:
            raise
        return _report(error)
    return code


def add_options(command: ModuleType, parser: argparse.ArgumentParser) -> None:
    """The command's own options, and `--json` unless it has settled that itself."""
    from semantic_loop_cli.output import add_json_option  # Late, since it needs an extra.

    if hasattr(command, "add_arguments"):
        command.add_arguments(parser)
    if parser.get_default("json") is None:
        add_json_option(parser)


def _parse(words: list[str]) -> argparse.Namespace:
    """Only the chosen command is imported: the others may be slow to load, or need an extra."""
    # The module of `import` is `import_`, since that is a keyword.
    modules = {each.name.rstrip("_"): each.name for each in pkgutil.iter_modules(commands.__path__)}
    name = words[0] if words[0] in modules else _overview(modules).parse_args(words).command
    command = import_module(f"{commands.__name__}.{modules[name]}")
    parser = argparse.ArgumentParser(
        prog=f"{_PROGRAM} {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add_options(command, parser)
    parser.add_argument(
        "--config", metavar="FILE", help=f"the loop's definition (default: {DEFAULT_FILE})"
    )
    parser.add_argument("--debug", action="store_true", help="show an error's traceback")
    parser.set_defaults(run=command.run)
    return parser.parse_args(words[words.index(name) + 1 :])


def _overview(modules: Mapping[str, str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=_PROGRAM, description=__doc__, epilog=f"New here? Run: {_PROGRAM} demo"
    )
    parser.add_argument("--version", action="version", version=version(_PROGRAM))
    choices = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )
    for name, module in modules.items():
        source = Path(commands.__path__[0], f"{module}.py").read_text(encoding="utf-8")
        about = ast.get_docstring(ast.parse(source)) or ""
        choices.add_parser(name, help=about.partition("\n")[0].replace("%", "%%"))
    return parser


def _export_paths(config: str | None) -> None:
    """Put what the options and `.env` say of files and folders where every part looks."""
    settings = read_settings()
    for name in ("SEMANTIC_LOOP_HOME", "SEMANTIC_LOOP_POSTGRES_BIN"):
        if name in settings:
            os.environ[name] = settings[name]
    if config:
        os.environ["SEMANTIC_LOOP_CONFIG"] = config


def _terminate(number: int, frame: object) -> NoReturn:
    """Unwind, so that temporary databases are stopped and leases are given up."""
    raise SystemExit(_KILLED_BY + number)


def _report(error: Exception) -> int:
    if isinstance(error, ModuleNotFoundError):
        error = ConfigurationError(
            f"this command needs {error.name}; run: pip install 'semantic-loop[local]'"
        )
    elif isinstance(error, _WRONG_PATH) and error.filename:
        error = ValidationError(f"cannot open {error.filename}: {error.strerror}")
    message = str(error)
    if not isinstance(error, SemanticLoopError | OSError):
        message = f"unexpected {type(error).__name__}: {error} (--debug shows where)"
    print(f"error: {harmless(message)}", file=sys.stderr)
    return next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), _FAILED)
