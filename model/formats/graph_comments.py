"""The comments in a list of edges or neighbours, and what those above it say about the graph."""

import re
from collections.abc import Collection, Iterable

from coordlab.agents.errors import InputError, quoted

_MARK = r"(?:[#%](?![,;])|//)"
_ABOVE = re.compile(rf"(?:[ \t]*+(?:{_MARK}.*)?\n)*+")
_COMMENT = re.compile(
    r'(?P<cell>(?<![^\s,;|"])"[^"]*")'  # Nothing in quotes is a comment.
    rf"|^[ \t]*+(?P<line>{_MARK}.*)"
    r"|(?<=[\d}])[ \t]++(?:#(?!\d)|% |//)[^\t\n]{0,500}$"  # After a row of numbers.
    r"|[ \t]# [^\d\s][^\t,;\n]{0,500}$",  # After a row of names, which may be like "Room # 3".
    re.MULTILINE,
)
_REMARK = re.compile(r"\s#(?! ?\d+$)|^\d+#")
_DIRECTION = re.compile(
    r"^\W{0,9}(?P<sym>sym|symmetric|bip)\b|^\W{0,9}asym\b"  # As KONECT says it.
    r"|(?<![a-z])(?P<un>(?<!not )(?<!from an )(?:un|non)-?|not )?directed\b"
    r"(?P<no>\W{1,4}(?:false\b|(?:no|0)(?=\W?$|[,;]|\s+\w+ ?[:=])))?",  # Not "directed, no loops".
    re.IGNORECASE | re.MULTILINE,
)


def split_comments(text: str, ends: Collection[str] = ()) -> tuple[str, str]:
    """The comments above the rows, and the text without any comment. Lines keep their numbers.

    `ends` are the headings of columns with agents.
    """
    above = _ABOVE.match(text)
    assert above
    text = "\n" * above[0].count("\n") + text[above.end() :]
    first = text.lstrip().partition("\n")[0]
    separator = "" if first[:1].isdigit() else next((x for x in "\t;," if x in first), "")
    columns = first.count(separator)
    cells = {x.strip() for x in re.split(f"[\n{separator}]", text)} if "#" in text else set()
    hashtags = separator and re.search(rf"(?m)^[^\n{separator}]*+{separator} *#\w", text)
    # A first column without agents may hold ticket numbers, such as #101.
    leads, *others = (x.strip('" ').lower() in ends for x in first.split(separator or "\n"))
    tickets = not leads and any(others)
    all_marked = tickets and len(re.findall(r"(?m)^[^#%\s]", text)) <= 1

    def kept(found: re.Match[str]) -> str:
        line = found["line"] or ""
        marked = re.match(r"[#%]\w" if tickets else r"#\w", line)
        if separator and marked and line.count(separator) == columns:
            if hashtags or all_marked:
                return found[0]
            name = line[1:].partition(separator)[0].strip()
            if tickets or not (name.isdigit() or name in cells):
                number = text.count("\n", 0, found.start()) + 1
                raise InputError(
                    f"line {number}: {quoted(line[0] + name)} could start a comment or be a name. "
                    f'Put a space after the {line[0]}, or the name in "quotes".'
                )
        return found["cell"] or ""

    return above[0], _COMMENT.sub(kept, text)


def check_no_remarks(names: Iterable[str], rows: str) -> None:
    """Refuse a name that may have run into a remark, unless the rows have it in quotes."""
    safe = {x.replace('""', '"').strip() for x in re.findall(r'"((?:[^"]|"")*+)"', rows)}
    for name in filter(_REMARK.search, names):
        if name not in safe:
            raise InputError(
                f"{quoted(name)} could be a name, or end in a remark. Move the remark to a line of "
                'its own, or put the name in "quotes".'
            )


def says_directed(comments: str) -> bool:
    """Whether rows run one way. They do, unless the first word on the matter says otherwise."""
    said = _DIRECTION.search(comments)
    return not said or (not said["sym"] and bool(said["un"]) == bool(said["no"]))
