"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct
from msgspec import inspect as types

from ghvae.config import keys, variable

F = TypeVar("F", bound=Callable[..., Any])

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="GHVAE_HOME",
    default="ghvae-home",
    callback=lambda context, option, path: path.expanduser().resolve(),
    help="The folder that holds everything.  [default: GHVAE_HOME, else ./ghvae-home]",
)


def flags(struct: type[Struct], *names: str) -> Callable[[F], F]:
    """A flag for each named field of the struct, or for all. One that is not given is None."""

    def decorate(command: F) -> F:
        for key, kind, _, meaning in reversed(list(keys(struct))):
            if key in names or not names:
                flag = "--" + key.replace("_", "-")
                command = click.option(flag, help=meaning, default=None, **_shape(kind))(command)
        return command

    return decorate


def export(given: dict[str, Any], *names: str) -> None:
    """Take flags out of `given`, and set the variables by which flows get them as settings."""
    for name in names:
        if (value := given.pop(name)) is not None:
            os.environ[variable(name)] = str(value)


def _shape(kind: types.Type) -> dict[str, Any]:
    match kind:
        case types.UnionType():
            return _shape(kind.types[0])
        case types.BoolType():
            return {"is_flag": True}
        case types.LiteralType():
            return {"type": click.Choice(kind.values)}
        case types.TupleType():
            return {"type": (float, float), "metavar": "LOW HIGH"}
        case types.VarTupleType():
            return {"multiple": True, "callback": lambda context, option, given: given or None}
        case types.IntType():
            return {"type": int}
        case types.FloatType():
            return {"type": float}
    return {}
