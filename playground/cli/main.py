"""The `playground` command."""

import atexit
import errno
import gc
import os
import signal
import sys
import threading
from contextlib import nullcontext, suppress
from copy import copy
from importlib import import_module
lazy from glob import glob

import click

from playground.cli.startup import configure_process
from playground.errors import InputError, suggest_name
from playground.signals import TERMINATION_SIGNALS, interrupt_once
from playground.text import quote_value, to_printable
lazy from playground.cli.output import reserve_stdout
lazy from playground.controllers.jobs import has_running_threads
lazy from playground.tui.app import require_terminal, run_screen
lazy from playground.tui.home.screen import HomeScreen

COMMANDS = (
    "play", "watch", "train", "predict", "edit", "replay", "solve", "evaluate", "compare", "sweep",
    "check", "generate", "render", "export", "levels",
)  # fmt: skip
OWNS_PROCESS = sentinel("OWNS_PROCESS")  # the context object, if the process ends with the command


class LazyGroup(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = copy(import_module(f"playground.cli.commands.{cmd_name}").command)
        callback = command.callback
        assert callback is not None

        def run_command(**options: object) -> object:
            restore = ctx.obj is not OWNS_PROCESS
            with reserve_stdout(restore) if options.get("as_json") else nullcontext():
                return callback(**options)

        command.callback = run_command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            fix_hint = suggest_name(args[0], COMMANDS)
            raise InputError(f"There is no command {quote_value(args[0])}. {fix_hint}")
        return super().resolve_command(ctx, args)


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--ascii", "ascii_only", is_flag=True, help="Draw with plain ASCII only.")
@click.version_option(package_name="rl-playground")
@click.pass_context
def playground(context: click.Context, ascii_only: bool) -> None:
    """Play, watch, train and design reinforcement-learning games in the terminal.

    With no command, it opens the home screen. LEVEL is a built-in name (see `playground levels`),
    a game (lake, maze, tictactoe), a file, or gym:ID.

    \b
    Examples:
      playground play lake
      playground watch maze --policy optimal
    """
    context.default_map = {name: {"ascii_only": ascii_only} for name in COMMANDS}
    if context.invoked_subcommand is None:
        require_terminal("The home screen", "See `playground --help` for the commands.")
        run_screen(HomeScreen(), ascii_only)


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 success, 1 failed check, 2 invalid input, 128 + N stopped by signal N."""
    gc.set_threshold(200_000)  # imports allocate many objects and no garbage
    if arguments is None:
        configure_process()
    with interrupt_once(TERMINATION_SIGNALS) as received_signals:
        try:
            status = _run_command(arguments)
        except KeyboardInterrupt:
            status = 128 + signal.SIGINT
        _flush_output()
    status = 128 + received_signals[0] if received_signals else status
    if arguments is None and threading.active_count() > 1 and has_running_threads():
        # Finalising the interpreter under a cancelled job that holds SciPy's LU factors fails, with
        # status 120. Threads that save files are joined before this runs.
        atexit.register(os._exit, status)
    sys.exit(status)


def _run_command(arguments: list[str] | None) -> int:
    context_object = OWNS_PROCESS if arguments is None else None
    if arguments is None and sys.platform == "win32":
        arguments = [match for argument in sys.argv[1:] for match in _expand_argument(argument)]
    try:
        status = playground.main(arguments, "playground", standalone_mode=False, obj=context_object)
    except InputError as error:
        return _report_error(str(error))
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "playground"
        return _report_error(f"{error.format_message()} See `{command} --help`.")
    except click.Abort:
        return 128 + signal.SIGINT
    except MemoryError:
        return _report_error(
            "There is not enough memory for this. Close other programs, or use a smaller level."
        )
    except OSError as error:  # such as a full disk under `> FILE`. Click ignores a closed pipe.
        if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
            return 1  # a closed pipe, as Windows reports it
        return _report_error(f"{error.filename or 'The output'}: {error.strerror or error}.")
    return status or 0


def _flush_output() -> None:
    """Discard what cannot be written. Python would retry at exit, and then exit with 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()


def _expand_argument(argument: str) -> list[str]:
    """Expand ~ and *, as Windows' shells do not. Click's expansion breaks `--legend ~=hole`."""
    if argument.startswith(("~/", "~\\")):
        argument = os.path.expanduser(argument)
    return sorted(glob(argument, recursive=True)) or [argument]


def _report_error(message: str) -> int:
    with suppress(OSError):
        click.echo(to_printable(message), err=True)
    return 2
