"""Markdown, as written by hand or converted from a PDF, with pipe and HTML tables."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from extraction.documents.back_matter import strip_back_matter
from extraction.documents.decoding import tidy
from extraction.documents.document import Block
from extraction.documents.headings import REFERENCES, heading_level, is_singular
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.layout import CAPTION, blocks_from_pages
from extraction.documents.limits import check_length

# Only the block structure is parsed: inline Markdown rules would mangle formulas.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])
_FRONT_MATTER = re.compile(r"\A\s*---\n(.{0,5000}?)\n---\n", re.DOTALL)
_FRONT_TITLE = re.compile(r"(?m)^title: *[\"']?(.+?)[\"']? *$")
_DISPLAY_MATH = re.compile(r"(?ms)^\$\$ *\n.{0,3000}?\n\$\$ *$")
_COMMENT = re.compile(r"<!--.{0,5000}?-->", re.DOTALL)
_IMAGE = re.compile(r"!\[[^\]\n]{0,300}\]\([^)\n]{0,500}\)")
_LINK = re.compile(r"\[([^\]\n]{1,300})\]\((?:https?:|#)[^)\s]{0,500}\)")
_SUPERSCRIPT = re.compile(r"<sup>[\d,*∗†‡ ]{1,8}</sup>")
_TAG = re.compile(r"</?(?:su[bp]|[biup]|em|strong|br|div|span|details|summary)\b[^<>]{0,200}>")
_TABLE_TAG = re.compile(r"</?(?:table|thead|tbody|t[rdh]|caption)\b[^<>]{0,200}>")
_CELL = re.compile(r"<t[dh]\b([^<>]{0,200})>(.*?)(?=</?t[dh]\b|\Z)", re.DOTALL)
_SPAN = re.compile(r"(row|col)span=[\"']?([1-9]\d{0,3})")
_MAX_SPAN = 50
_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|_{1,2}|`)(?=\w)([^*`\n]{1,200}?)(?<=\S)\1(?![\w*])")
_ESCAPE = re.compile(r"\\([_*#&%$\[\]~])")
_MATH = re.compile(r"(?<!\\)\$([^$\n]{1,400})\$")
_FONT = re.compile(r"\\(?:math|text)[a-z]* ?\{([^{}\\]*)\}")
_PLAIN_MATH = re.compile(r"[\w\s{}^.,+@%/()-]*")


def parse_markdown(text: str) -> list[Block]:
    check_length(len(text))
    text = tidy(text).replace("\f", "\n")
    blocks = []
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        blocks += [Block("title", title) for title in _FRONT_TITLE.findall(front[1])[:1]]
    text = _COMMENT.sub("", _DISPLAY_MATH.sub("", text))
    blocks += (block for block in _blocks(text) if block.text)
    if not any(block.kind == "heading" for block in blocks):
        return blocks[: bool(front)] + blocks_from_pages([_inline(text)], paged=False)
    first = blocks[0]
    if first.kind == "heading" and not re.match(r"(?i)abstract$|(1\.? )?introduction$", first.text):
        first.kind = "title"
    return strip_back_matter(blocks)


def _blocks(text: str) -> Iterator[Block]:
    tokens = _PARSER.parse(text)
    hyphenation = Hyphenation(text)
    cells: list[str] = []
    for index, token in enumerate(tokens):
        opener = tokens[index - 1]
        if token.type == "tr_close":
            yield Block("table", " ".join(" | ".join(cells).split()))
            cells = []
        elif token.type == "inline" and opener.type in ("th_open", "td_open"):
            cells.append(_one_line(token.content))
        elif token.type == "inline" and opener.type == "heading_open":
            title = _one_line(token.content)
            yield Block("heading", title, level=max(heading_level(title), int(opener.tag[1]) - 1))
        elif token.type in ("inline", "html_block", "fence", "code_block"):
            for part in re.split(r"(?s)(<table\b.*?(?:</table>|\Z))", token.content):
                yield from _rows(part) if part.startswith("<table") else _prose(part, hyphenation)


def _rows(table: str) -> Iterator[Block]:
    """A merged cell leaves the other cells that it covers empty, so that columns line up."""
    covered: dict[int, int] = {}
    for row in table.split("</tr>"):
        cells: list[str] = []
        for attributes, content in _CELL.findall(row):
            while covered.get(len(cells)):
                cells.append("")
            spans = {name: min(int(size), _MAX_SPAN) for name, size in _SPAN.findall(attributes)}
            for column in range(spans.get("col", 1)):
                covered[len(cells)] = spans.get("row", 1)
                cells.append("" if column else _one_line(_TABLE_TAG.sub("", content)))
        covered = {column: rows - 1 for column, rows in covered.items() if rows > 1}
        if any(cells):
            yield Block("table", " ".join(" | ".join(cells).split()))


def _prose(paragraph: str, hyphenation: Hyphenation) -> Iterator[Block]:
    lines = [line for line in map(_one_line, paragraph.split("\n")) if line]
    text = "".join(
        hyphenation.mend(line, following) if line.endswith("-") else line + " "
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
    ).strip()
    if REFERENCES.fullmatch(text) and not text.endswith(":") and not is_singular(text):
        yield Block("heading", text)
    else:
        yield Block("caption" if CAPTION.match(text) else "prose", text)


def _one_line(text: str) -> str:
    return " ".join(_inline(text).split())


def _inline(text: str) -> str:
    if "<" in text:
        text = _TAG.sub("", _SUPERSCRIPT.sub("", text.replace("<br>", " ")))
    if "](" in text:
        text = _LINK.sub(r"\1", _IMAGE.sub("", text))
    if "$" in text:
        text = _MATH.sub(_words_from_math, text)
    if "*" in text or "_" in text or "`" in text:
        text = _EMPHASIS.sub(r"\2", text)
    if "\\" in text:
        text = _ESCAPE.sub(r"\1", text)
    return tidy(html.unescape(text)) if "&" in text else text


def _words_from_math(match: re.Match[str]) -> str:
    r"""Converters set names as formulas: ``$\mathrm { B L E U } _ { 4 }$`` reads as BLEU_4."""
    formula = _FONT.sub(r"\1", match[1]).replace("\\%", "%")
    if "{" not in match[1] or not _PLAIN_MATH.fullmatch(formula):
        return match[0]
    return re.sub(r"[\s{}]", "", formula)
