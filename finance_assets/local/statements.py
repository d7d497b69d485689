"""Rewrites SQL so that chDB reads an insert's data from a file, and writes a result to one.

Through files, every format passes in flat memory, and a failure is known before the reply begins.
"""

import re
from pathlib import Path

_OPAQUE = re.compile(
    rb"""(?P<comment>--[^\n]*|\#[ !][^\n]*|/\*.*?\*/)
    |'(?:[^'\\]|\\.)*+(?:'|\\?\Z)  # a statement's head may end within a long text
    |"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|\{\w+:[^{}]*\}""",
    re.VERBOSE | re.DOTALL,
)
_PREAMBLE = rb"(?:[\s(]|--[^\n]*\n|/\*.*?\*/)*+"
_INSERT = re.compile(_PREAMBLE + rb"INSERT\s", re.IGNORECASE | re.DOTALL)
_SELECT = re.compile(_PREAMBLE + rb"(?:SELECT|WITH|FROM)\b", re.IGNORECASE | re.DOTALL)
_DATA = re.compile(
    rb"(?P<select>\bSELECT\b)|(?P<input>\binput\s*\()|(?P<values>\bVALUES\b)"
    rb"|(?<![\w.])FORMAT\s+(?P<format>\w+)[ \t]*\r?\n?",
    re.IGNORECASE,
)
_OUTPUT = re.compile(rb"(?:\bFORMAT\s+(?!(?:ASC|DESC)\b)\w+(?:\s+SETTINGS\s[^()]*)?)?$", re.IGNORECASE)


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'") + "'"


def identifier(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def reading_from(head: bytes, file: Path) -> tuple[str, int] | None:
    """For an insert that data follows: a statement that reads the file, and where the data begins."""
    if not _INSERT.match(head):
        return None
    code, selects, source = _code(head), False, None
    for found in _DATA.finditer(code):
        if found["format"] and (source or not selects):
            break
        if found["values"] and not selects:
            return None
        selects = selects or bool(found["select"])
        source = found if found["input"] else source
    else:
        return None
    path, form = literal(file), found["format"].decode()
    if source:
        before, after = head[: source.start()].decode(), head[source.end() : found.start()].decode()
        return f"{before}file({path}, '{form}', {after}", found.end()
    settings = re.search(rb"\bSETTINGS\s+\w+\s*=", code[: found.start()], re.IGNORECASE)
    at = (settings or found).start()
    return f"{head[:at].decode()} FROM INFILE {path} {head[at : found.end()].decode()}", found.end()


def starts_as_select(sql: str) -> bool:
    return bool(_SELECT.match(sql.encode()))


def writing_to(sql: str, file: Path) -> str:
    text = sql.encode()
    code = _code(text).rstrip(b"; \t\r\n")
    ending = _OUTPUT.search(code)
    assert ending  # it matches the empty end too
    query, output = text[: ending.start()].decode(), text[ending.start() : len(code)].decode()
    return f"{query}\nINTO OUTFILE {literal(file)} {output}"


def _code(sql: bytes) -> bytes:
    """The same length of text, with comments and quoted text blanked so that no keyword is found there."""
    return _OPAQUE.sub(lambda found: (b" " if found["comment"] else b"?") * len(found[0]), sql)
