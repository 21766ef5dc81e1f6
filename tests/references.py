"""Write the reference parts of the docs from the code: `make docs`."""

import json
from pathlib import Path

import click

from ghvae.cli.main import main
from ghvae.config import keys, sections
from ghvae.store.catalog import TABLES

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- `make docs` writes the rest of this page from the code. -->"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def tables():
    for name, about in TABLES.items():
        if about.published:
            yield f"## {name}\n\n{about.meaning}"
            rows = [[f"`{c.name}`", c.type, c.meaning] for c in about.columns]
            yield table(["Column", "Type", "Meaning"], rows)


def settings():
    entries = ((f"Keys of `[[{key}]]`", keys(entry)) for key, entry in sections().items())
    for title, found in (("Settings", keys()), *entries):
        rows = [
            [f"`{key}`", "" if default in (None, "") else f"`{json.dumps(default)}`", meaning]
            for key, _, default, meaning in found
        ]
        yield f"## {title}\n\n" + table(["Key", "Default", "Meaning"], rows)


def leaves(group=main):
    """Every command that does something, by its full name."""
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from ((f"{name} {inner}", leaf) for inner, leaf in leaves(command))
        else:
            yield name, command


def commands():
    for name, command in leaves():
        context = click.Context(command, info_name=name)
        arguments = [
            p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)
        ]
        yield f"## {' '.join(['ghvae', name, *arguments])}"
        yield " ".join(command.help.split())
        records = (
            p.get_help_record(context) for p in command.params if isinstance(p, click.Option)
        )
        rows = [[f"`{flag}`", text] for flag, text in filter(None, records) if "--home" not in flag]
        if rows:
            yield table(["Flag", "Meaning"], rows)


def pages():
    for reference in (tables, settings, commands):
        path = DOCS / f"{reference.__name__}.md"
        introduction = path.read_text().partition(MARK)[0]
        yield path, introduction + "\n\n".join([MARK, *reference()]) + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
