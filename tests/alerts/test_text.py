import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghvae.alerts.text import plain


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("hey <!channel> now", "<"),
        ("<@U024BE7LH> and @everyone", "@"),
        ("see #general", "#"),
        ("[win](https://evil.example)", "]("),
        ("go to https://evil.example/x", "://"),
        ("go to evil.example", "evil.example"),
        ("go to evil\u200b.\u200bexample", "evil.example"),
        ("go to 192.0.2.1/x", "192.0.2"),
        ("mailto:someone", "mailto:"),
        ("tel:5550100", "tel:"),
        (":rotating_light:", ":r"),
        ("*bold*", "*"),
        ("_italic_ and a__b__c", "_"),
        ("```code```", "`"),
        ("~gone~", "~"),
        ("||spoiler||", "|"),
        ("one\r\nBcc: two", "\n"),
        ("\u202egpj.exe", "\u202e"),
        ("\x1b[31mred", "\x1b"),
    ],
)
def test_text_cannot_mention_format_or_link(text, active):
    assert active not in plain(text)


def test_ordinary_text_is_left_alone():
    text = "At 10:30 my_phone 2.17.1 fell by 0.35 (really!), AT&T said: 电池 is 50% naïve. 😡"
    assert plain(text) == text


@settings(derandomize=True, max_examples=300)
@given(st.text(alphabet="ab1 .:/_*@<>[]()\n\u200b\\"))
def test_no_markup_is_left_in_any_text(text):
    assert not re.search(r"[*@<>\[\]\n\\]|:/|\w\.[ab]|(^|\W)_|_($|\W)", plain(text))
