"""The public surface, one fact a line. A release's list is kept beside its home:

PYTHONPATH=CHECKOUT python tests/promises/surface.py > tests/promises/format_N/surface.txt
"""

import inspect
import pkgutil
from pathlib import Path

import click
from msgspec import inspect as types

import ghvae
from ghvae.cli.main import main
from ghvae.config import Settings, keys
from ghvae.connectors.settings import Source
from ghvae.flows.deployments import deployments


def commands():
    for name, command in main.commands.items():
        yield f"command {name}"
        for at, argument in enumerate(p for p in command.params if isinstance(p, click.Argument)):
            yield f"command {name}: argument {at + 1} takes {argument.nargs}"
        for option in (p for p in command.params if isinstance(p, click.Option)):
            for flag in option.opts + option.secondary_opts:
                about = f"command {name}: {flag}"
                yield f"{about} takes {0 if option.is_flag else option.nargs}"
                yield from [f"{about} repeats"] * option.multiple
                yield from [f"{about} from {option.envvar}"] * bool(option.envvar)
                yield from (f"{about} {choice}" for choice in getattr(option.type, "choices", ()))


def _values(kind):
    match kind:
        case types.UnionType():
            return [value for one in kind.types for value in _values(one)]
        case types.LiteralType():
            return list(kind.values)
    return [type(kind).__name__.removesuffix("Type").lower()]


def settings():
    for prefix, struct in (("", Settings), ("sources.", Source)):
        for key, kind, *_ in keys(struct):
            yield from (f"setting {prefix}{key}: {value}" for value in _values(kind))


def _parameters(about, function):
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = f" at {at}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
        yield f"{about}: {parameter.name}{position}"
        yield from [f"{about}: {parameter.name} is optional"] * (
            parameter.default is not parameter.empty
        )


def python():
    for name in ghvae.__all__:
        yield f"python ghvae.{name}"
        if inspect.isfunction(found := getattr(ghvae, name)):
            yield from _parameters(f"python ghvae.{name}", found)


def entry_points():
    """A Prefect server keeps these, and calls them after an upgrade."""
    for name, deployment in deployments(Path("home"), Settings(), "ghvae").items():
        about = f"deployment {name}"
        yield f"{about}: {deployment.flow_name} at {deployment.entrypoint}"
        yield from _parameters(about, pkgutil.resolve_name(deployment.entrypoint).fn)


def surface():
    return [fact for part in (commands, settings, python, entry_points) for fact in part()]


if __name__ == "__main__":
    print(*surface(), sep="\n")
