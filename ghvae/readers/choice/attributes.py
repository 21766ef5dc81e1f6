"""Which of a source's other columns are kept with its posts."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.choice.sample import DATE, EPOCH, Sample
from ghvae.readers.fields import flags, names, vocabulary
from ghvae.readers.fields.attributes import EMAIL, MAX_ATTRIBUTES, MAX_KEY_CHARACTERS
from ghvae.readers.fields.vocabulary import squash
from ghvae.readers.options import ReadOptions

_PERSONAL = vocabulary.word_set(
    """email mail phone telephone tel fax whatsapp address street postcode zip zipcode postal ip ssn
    passport iban birth birthday birthdate dob coord coords coordinates lat latitude lon lng
    longitude geo gps password passwd token secret cookie surname firstname lastname bio biography
    avatar 邮箱 电话 手机号 telefon telefono"""
)
_IDENTIFYING = vocabulary.word_set("id name username handle image url")
_PERSONAL_PHRASE = re.compile(
    r"(first|last|full|given|family|real)name|(mobile|cell|card|account|contact)(number|no)$"
    r"|creditcard|apikey|(device|advertising)id$|e?mailaddr|phonenum|ipaddr"
)
_PHONE = r"^(\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})$"
_VERSION = r"^v?\d{1,3}(\.\d{1,3})+$"
_CLOCK = r"^\d\d?:\d\d(:\d\d)?$"
_IP = r"^(\d{1,3}\.){3}\d{1,3}$"
# What may be kept of an author: what sorts people into groups, and not what tells who they are.
_GROUPING = re.compile(
    r"country|region|state|city|location|lang|locale|zone|verified|bot$|type|tier|plan|segment|flair"
)


class Attributes(NamedTuple):
    columns: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    personal: tuple[str, ...] = ()  # left out
    surplus: tuple[str, ...] = ()  # left out for lack of room


def choose_attributes(
    sample: Sample, free: Sequence[str], has: Collection[str], options: ReadOptions
) -> Attributes:
    """`has` are the roles that the post has, whose other spellings would add nothing."""
    asked = tuple(flags.resolve("keep", one, sample.columns) for one in options.keep_column or ())
    if len(asked) > MAX_ATTRIBUTES:
        raise InputError(f"--keep-column takes at most {MAX_ATTRIBUTES} columns.")
    dropped = [pattern.casefold() for pattern in options.drop_column or ()]
    others = [
        name
        for name in free
        if name not in asked
        and len(name) <= MAX_KEY_CHARACTERS
        and not any(fnmatchcase(name.casefold(), one) or name.casefold() == one for one in dropped)
        and not _adds_nothing(sample, name, has)
    ]
    personal = [name for name in others if _is_personal(sample, name)]
    others = [name for name in others if name not in personal]
    # Where there is no room for all, those go first whose values sort the posts into groups.
    ranked = sorted(others, key=lambda name: (-_use_as_a_slice(sample, name), name.count(".")))
    kept = {*asked, *ranked[: MAX_ATTRIBUTES - len(asked)]}
    return Attributes(
        tuple(name for name in sample.columns if name in kept),
        asked,
        tuple(name for name in personal if sample.profile(name).filled),
        tuple(name for name in others if name not in kept and sample.profile(name).filled),
    )


def _adds_nothing(sample: Sample, name: str, has: Collection[str]) -> bool:
    if re.fullmatch(r"\d+|Unnamed: \d+|__index_level_\d+__", name):  # a frame's index
        return sample.profile(name).distinct == len(sample.profile(name).values)
    if sample.table.platform:
        return not (
            name in sample.table.platform.attributes.split() or _is_added_group(sample, name)
        )
    profile, spoken = sample.profile(name), names.words(name)
    if "." in name and spoken and spoken[0] in vocabulary.PEOPLE:  # a whole profile
        return not _GROUPING.search(squash(name))
    if profile.is_data or sample.cells[name].dtype == pl.Binary:
        return True
    if "text" in has and names.rank("text", name) and (profile.is_prose or not profile.filled):
        return True
    if "id" in has and names.candidates("id", [name], names.Claim.NESTED):
        return profile.distinct == len(profile.values)
    return bool(names.rank("time", name)) and profile.share(f"{DATE}|{EPOCH}|{_CLOCK}") > 0.5


def _is_added_group(sample: Sample, name: str) -> bool:
    """Whether a dump's field holds a few plain words, as one that the user added would."""
    if "." in name or names.has_a_role(name) or not names.is_of_the_post(name):
        return False
    profile = sample.profile(name)
    is_plain = profile.share(r"^(True|False)$|[:/{\[_]|\d{5}|^[-\d.]+$|.{40}") == 0
    return is_plain and 0 < profile.distinct <= max(len(profile.values) / 2, 2)


def _is_personal(sample: Sample, name: str) -> bool:
    spoken, profile = set(names.words(name)), sample.profile(name)
    if spoken & _PERSONAL or _PERSONAL_PHRASE.search(squash(name)):
        return not spoken & {"country", "region", "verified"}
    if names.rank("author", name):
        return True
    if spoken & vocabulary.PEOPLE and not _GROUPING.search(squash(name)):
        is_each_one_s = 2 * profile.distinct > len(profile.values) > 10 and profile.is_written
        return is_each_one_s or profile.is_links or profile.is_prose or bool(spoken & _IDENTIFYING)
    if spoken & {"version", "build", "release", "ver"}:
        return False
    if (
        spoken & {"mobile", "cell", "contact", "msisdn"}
        and profile.share(r"^[\d +().-]{7,}$") > 0.5
    ):
        return True
    return profile.share(f"{EMAIL}|{_PHONE}|{_IP}") > 0.5


def _use_as_a_slice(sample: Sample, name: str) -> int:
    """Words that sort the posts into groups are of most use, and links and dates of least."""
    profile = sample.profile(name)
    if profile.is_links or profile.share(DATE) > 0.5 > profile.share(_VERSION):
        return 0
    if not 1 < profile.distinct <= max(len(profile.values) / 2, 2):
        return 1
    return 2 if profile.share(r"^-?[0-9]+$") > 0.5 else 3
