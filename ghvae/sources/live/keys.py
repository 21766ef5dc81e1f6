"""A reader's advice for `ghvae run`, put in a source's keys, since `serve` has no such flags."""

import json
import re
import shlex

from ghvae.sources.options import ReadOptions

_END = r"(?:-?\d+(?:\.\d+)?|LOW|HIGH)"
_ADVICE = re.compile(
    rf"""
    `[^`]*`  # another command, whose flags are its own
    | --(?P<flag>[a-z][a-z-]*[a-z])
    (?:
        [ ](?P<low>{_END})[ ](?P<high>{_END})\b
        # A bare word is the flag's value where the clause ends with it.
        | [ ](?!or[ ]|and[ ])(?P<value>
            '[^']*'(?:"'"'[^']*')* | [^\s'-]\S*?(?=[.,;]?$|[.,;]\s|[ ]or[ ]|[ ]--)
        )
    )?
    """,
    re.VERBOSE,
)
_DEFAULTS = ReadOptions()


def with_keys(advice: str) -> str:
    return _ADVICE.sub(_as_key, advice)


def _as_key(found: re.Match[str]) -> str:
    key = (found["flag"] or "").replace("-", "_")
    if key not in ReadOptions.__struct_fields__:
        return found[0]
    default = getattr(_DEFAULTS, key)
    if isinstance(default, bool):
        return f"`{key} = true`{found.string[found.end('flag') : found.end()]}"
    if found["low"]:
        return f"`{key} = [{found['low']}, {found['high']}]`"
    if not (value := found["value"]):
        return f"`{key}`"
    value = shlex.split(value)[0] if value.startswith("'") else value
    written = value if key == "year" else json.dumps(value, ensure_ascii=False)
    return f"`{key} = [{written}]`" if isinstance(default, list | tuple) else f"`{key} = {written}`"
