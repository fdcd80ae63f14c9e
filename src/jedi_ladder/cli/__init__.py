"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from typing import NoReturn

import click

from jedi_ladder.cli import (
    ask,
    data,
    decide,
    doctor,
    generate,
    init,
    measure,
    pipeline,
    serve,
    train,
    tune,
    verify,
)
from jedi_ladder.errors import JediError

_TRAIN_MODULES = {"accelerate", "datasets", "peft", "pyarrow", "torch", "transformers", "trl"}
_TUNE_MODULES = {"scipy", "sklearn"}
_TUNE_COMMANDS = (tune.tune, measure.sweep, measure.evaluate, measure.diagnose)


class _AskByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args and sys.stdin.isatty():
            args = ["--help"]
        if not args or args[0] not in (*self.commands, "-h", "--help", "--version"):
            if args and args[-1] in self.commands and args[0].startswith("-"):
                raise click.UsageError(f"Put the command before its options: jedi {args[-1]} ...", ctx)
            args = ["ask", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_AskByDefault,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    commands=[
        *(ask.ask, serve.serve, verify.verify, decide.decide, init.init, doctor.doctor),
        *_TUNE_COMMANDS,
        *(
            data.tasks,
            generate.generate,
            data.grade,
            data.split,
            train.train,
            train.calibrate,
            train.soup,
            train.export,
            pipeline.pipeline,
        ),
    ],
)
@click.version_option(package_name="jedi-ladder")
def jedi() -> None:
    """Answer with the cheapest model that got it right.

    \b
    With no command, Jedi asks:
      jedi [--threshold T] [--code] [--json] "question"
    """


def main() -> NoReturn:
    # TRL and the Hub client report their use unless told not to.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        sys.exit(jedi.main(prog_name="jedi", standalone_mode=False))
    except click.UsageError as error:
        _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'jedi'} --help`.", 2)
    except click.Abort:
        _fail("interrupted", 130)
    except JediError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error}; check the path, its permissions and the free space", 1)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in _TUNE_MODULES | _TRAIN_MODULES:
            raise
        tuning = module in _TUNE_MODULES and any(command.name == sys.argv[1] for command in _TUNE_COMMANDS)
        _fail(
            f"this command needs {error.name}; install Jedi with its [{'tune' if tuning else 'train'}] extra",
            1,
        )


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"jedi: {' '.join(message.split())}", err=True)
    sys.exit(status)
