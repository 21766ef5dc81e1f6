import re
import shlex

import pytest

from tests.references import DOCS, leaves, pages

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_references_agree_with_the_code():
    assert [path.name for path, text in pages() if path.read_text() != text] == [], "make docs"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_exist(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!\w+://)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for line in re.findall(
        r"(?m)^(?:\.venv/bin/)?ghvae (\w+ [^\"'\n]*)", "\n".join(text.split("```")[1::2])
    ):
        words = shlex.split(line.rstrip("\\"), comments=True)
        commands = dict(leaves())
        command = commands.get(words[0]) or commands[" ".join(words[:2])]
        flags = {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, line
