"""What TeX settles before any command runs: comments, verbatim text and conditionals."""

import re
from collections.abc import Collection
from functools import cache

_VERBATIM = ("verbatim", "Verbatim", "lstlisting", "minted", "tcblisting")
_DECLARED_VERBATIM = re.compile(
    r"\\(?:lstnewenvironment|newtcblisting|DefineVerbatimEnvironment)\s*(?:\[[^\]]*\])?\{(\w+)\}"
)
_SPECIAL = re.compile(r"\\[%#&_$]|[\\{}$&#_%]")
# Those whose name is followed by a brace, such as \ifthenelse, have no \fi.
_CONDITIONAL = re.compile(
    r"\\(?:newif\s*\\if(?P<declared>[a-zA-Z]+)|let\s*\\[a-zA-Z@]+\s*=?\s*\\[a-zA-Z@]+"
    r"|(?P<word>else|fi)\b|if(?P<test>false\b|true\b|0|(?!f\b)[a-zA-Z@]*+(?!\{))"
    r"|(?P<flag>[a-zA-Z]+?)(?P<value>true|false)\b)"
)


def declared_verbatim(source: str) -> set[str]:
    """The names of the environments that the source itself declares as verbatim."""
    return set(_DECLARED_VERBATIM.findall(source))


def without_comments(source: str, verbatim: Collection[str] = ()) -> str:
    """Verbatim text, in which a percent sign is no comment, becomes ordinary escaped text."""
    names = (*_VERBATIM, *sorted({*verbatim, *declared_verbatim(source)}))
    source = _comment_pattern(names).sub(_uncommented, source)
    return re.split(r"(?m)^\\endinput\b", source)[0]


@cache
def _comment_pattern(environments: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(
        rf"(?s)\\begin\{{(?P<name>{'|'.join(environments)})\*?\}}(?:\[[^\]]*\])?(?:\{{[^\n]*?\}})?"
        r"(?P<block>.*?)(?:\\end\{(?P=name)\*?\}|\Z)"
        r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[])(?P<inline>[^\n]*?)(?P=mark)"
        r"|\\(?P<command>url|href|lstinline)\{(?P<argument>[^{}\n]*)\}|(?P<kept>\\[\\%])"
        r"|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)"
        r"|%[^\n]*(?:\n[ \t]*(?=\S)|\n(?![ \t]*\n)|\Z)?"
    )


def _uncommented(match: re.Match[str]) -> str:
    if match["name"]:
        return quoted(match["block"])
    if match["command"]:
        return f"\\{match['command']}{{{_escaped(match['argument'])}}}"
    return match["kept"] or _escaped(match["inline"] or "")


def quoted(text: str) -> str:
    """LaTeX that sets this text as it stands, in a paragraph of its own."""
    return f"\\begin{{quote}}{_escaped(text)}\\end{{quote}}"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda m: r"\textbackslash{}" if m[0] == "\\" else f"\\{m[0][-1]}", text)


def without_false_branches(source: str) -> str:
    r"""Knows ``\iffalse`` and the paper's own ``\newif`` flags. Other tests keep both branches."""
    flags = {"false": False, "0": False, "true": True}
    branches: list[bool | None] = []
    kept, position = [], 0
    for match in _CONDITIONAL.finditer(source):
        is_shown = False not in branches
        if match["declared"]:
            flags[match["declared"]] = False
        elif match["flag"] in flags and is_shown:
            flags[match["flag"]] = match["value"] == "true"
        elif match["test"] is not None:
            branches.append(flags.get(match["test"]))
        elif match["word"] == "fi":
            del branches[-1:]
        elif match["word"] and branches and branches[-1] is not None:
            branches[-1] = not branches[-1]
        if is_shown != (False not in branches):
            kept += [source[position : match.start()]] if is_shown else []
            position = match.end()
    # A conditional that is never closed hides nothing.
    return "".join([*kept, source[position:]])
