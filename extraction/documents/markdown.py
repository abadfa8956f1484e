"""Markdown, as written by hand or converted from a PDF, with pipe, HTML and LaTeX tables.

Nougat and Mathpix call theirs .mmd, and mix LaTeX into it.
"""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from extraction.documents.back_matter import strip_back_matter
from extraction.documents.blocks import (
    CAPTION,
    LIST_MARKER,
    Block,
    Run,
    link_captions,
    table_block,
    text_block,
)
from extraction.documents.decoding import tidy
from extraction.documents.headings import (
    REFERENCES,
    heading_level,
    is_singular,
    promote_bold_headings,
)
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.latex import latex_blocks, math_text
from extraction.documents.limits import check_length
from extraction.documents.plain import blocks_from_pages
from extraction.documents.table import Cell, table_from_rows
from extraction.errors import UnreadableTextError

# Only the block structure is parsed: inline Markdown rules would mangle formulas.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])
_FRONT_MATTER = re.compile(r"\A\s*---\n(.{0,5000}?)\n---\n", re.DOTALL)
_FRONT_TITLE = re.compile(r"(?m)^title: *[\"']?(.+?)[\"']? *$")
_DISPLAY_MATH = re.compile(r"(?ms)^\$\$ *\n.{0,3000}?\n\$\$ *$|^\\\[.{0,3000}?\\\] *$")
_COMMENT = re.compile(r"<!--.{0,5000}?-->", re.DOTALL)
_IMAGE = re.compile(r"!\[[^\]\n]{0,300}\]\([^)\n]{0,500}\)")
_LINK = re.compile(r"\[([^\]\n]{1,300})\]\((?:https?:|#)[^)\s]{0,500}\)")
_SUPERSCRIPT = re.compile(r"<sup>[\d,*∗†‡ ]{1,8}</sup>")
_TAG = re.compile(r"</?(?:su[bp]|[biup]|em|strong|br|div|span|details|summary)\b[^<>]{0,200}>")
_TABLE_TAG = re.compile(r"</?(?:table|thead|tbody|t[rdh]|caption)\b[^<>]{0,200}>")
_CELL = re.compile(r"<t[dh]\b([^<>]{0,200})>(.*?)(?=</?t[dh]\b|\Z)", re.DOTALL)
_SPAN = re.compile(r"(row|col)span=[\"']?([1-9]\d{0,3})")
_EMPHASIS = re.compile(
    r"(?<![\w*\\])(\*{1,3}|_{1,2}|`)(?=[\w(\[“\"])((?:[^*`\n]|\*\w[^*\n]{0,60}\*){1,300}?)(?<=\S)\1"
    r"(?:(?![\w*])|(?<=[.:]\*\*))"
)
_EMPHASIS_TAG = re.compile(r"<(b|strong|i|em)>([^<>*]{1,300})</\1>")
_HTML_TABLE = re.compile(r"(?s)(<table\b.*?(?:</table>|\Z))")
_HTML_CAPTION = re.compile(r"(?s)<caption\b[^<>]{0,200}>(.{0,5000}?)</caption>")
_FOOTNOTE = re.compile(r"\[\^[^\]\s]{1,30}\]: ?|Footnote ?\S{0,3}: ")
_FOOTNOTE_SPAN = re.compile(r"(?:<small>)?<span class=\"[\w-]*footnote")
_FOOTNOTE_MARK = re.compile(r"\[\^[^\]\s]{1,30}\](?!:)")
_LATEX_PART = re.compile(
    r"(?ms)^ *(\\begin\{(table\*?|figure\*?|abstract|itemize|enumerate)\}.{0,100000}?\\end\{\2\}"
    r"|\\begin\{tabular\}.{0,100000}?^ *\\end\{tabular\} *$"
    r"|\\(?:title|author|footnotetext|(?:sub){0,2}section\*?)\{.{0,2000}?\} *$)"
)
# Nougat writes Markdown's bold within LaTeX's tables too.
_BOLD = re.compile(r"\*\*([^*&\n]{1,200})\*\*")
_MISSING_PAGE = re.compile(r"\[MISSING_PAGE_\w+(?::\d+)?\]")
_CHARACTERS_A_PAGE = 3000
_ESCAPE = re.compile(r"\\([_*#&%$\[\]~])")
_MATH = re.compile(r"(?<!\\)\$([^$\n]{1,400})\$")
_BRACKETED_MATH = re.compile(r"\\\((.{1,400}?)\\\)")
_FONT = re.compile(r"\\(?:math|text)[a-z]* ?\{([^{}\\]*)\}")
_SPACED_NUMBER = re.compile(r"\d \. \d|\d \d ?%")
_PLAIN_MATH = re.compile(r"[\w\s{}^.,+@%/()-]*")


def parse_markdown(text: str) -> list[Block]:
    check_length(len(text))
    text = tidy(text).replace("\f", "\n")
    blocks = []
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        blocks += [Block("title", title) for title in _FRONT_TITLE.findall(front[1])[:1]]
    text = _without_missing_pages(_COMMENT.sub("", _DISPLAY_MATH.sub("", text)))
    blocks += (block for block in _blocks(text) if block.text)
    if blocks and blocks[0].kind == "prose" and blocks[0].is_bold:
        blocks[0].kind = "heading"
    promote_bold_headings(blocks)
    if not any(block.kind == "heading" or block.table for block in blocks):
        plain = "".join(run.text for run in _runs(text))
        return blocks[: bool(front)] + blocks_from_pages([plain], paged=False)
    first = blocks[0]
    if first.kind == "heading" and not re.match(r"(?i)abstract$|(1\.? )?introduction$", first.text):
        first.kind = "title"
    link_captions(blocks)
    return strip_back_matter(blocks)


def _without_missing_pages(text: str) -> str:
    """The text without Nougat's markers for pages that it could not read.

    Raises UnreadableTextError if too many are missing.
    """
    text, missing = _MISSING_PAGE.subn("", text)
    if missing * _CHARACTERS_A_PAGE > len(text) and missing > 1:
        raise UnreadableTextError(
            f"the text is unreadable: the converter lost {missing} of its pages"
        )
    return text


def _blocks(text: str) -> Iterator[Block]:
    hyphenation = Hyphenation(text)
    position = 0
    for part in _LATEX_PART.finditer(text) if "\\" in text else ():
        yield from _markdown_blocks(text[position : part.start()], hyphenation)
        yield from latex_blocks(_BOLD.sub(r"\\textbf{\1}", part[1]))
        position = part.end()
    yield from _markdown_blocks(text[position:], hyphenation)


def _markdown_blocks(text: str, hyphenation: Hyphenation) -> Iterator[Block]:
    tokens = _PARSER.parse(text)
    rows: list[list[Cell]] = []
    for index, token in enumerate(tokens):
        opener = tokens[index - 1]
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield table_block(table_from_rows(rows, header_rows=1))
            rows = []
        elif token.type == "inline" and opener.type in ("th_open", "td_open"):
            rows[-1].append(_cell(token.content))
        elif token.type == "inline" and opener.type == "heading_open":
            heading = text_block("heading", _runs(token.content))
            heading.level = max(heading_level(heading.text), int(opener.tag[1]) - 1)
            yield heading
        elif token.type in ("inline", "html_block", "fence", "code_block"):
            is_item = index > 1 and tokens[index - 2].type == "list_item_open"
            # An entry's number may be all that shows a list to be the bibliography.
            number = tokens[index - 2].info if is_item else ""
            content = f"{number}. {token.content}" if number else token.content
            for part in _HTML_TABLE.split(content):
                if part.startswith("<table"):
                    yield from _html_table(part)
                else:
                    yield from _paragraphs(part, hyphenation, is_item)


def _html_table(table: str) -> Iterator[Block]:
    caption = None
    if written := _HTML_CAPTION.search(table):
        yield (caption := text_block("caption", _runs(written[1])))
    rows = [_CELL.findall(row) for row in table.split("</tr>")]
    cells = ([_cell(_TABLE_TAG.sub("", text), spans) for spans, text in row] for row in rows if row)
    header_rows = table.partition("</thead>")[0].count("</tr>") if "</thead>" in table else 0
    yield table_block(table_from_rows(cells, header_rows), caption=caption)


def _cell(content: str, attributes: str = "") -> Cell:
    spans = {name: int(size) for name, size in _SPAN.findall(attributes)} if attributes else {}
    if "$" in content:
        content = _MATH.sub(lambda match: math_text(match[1]), content)
    runs = _runs(content)
    text = " ".join("".join([run.text for run in runs]).split())
    is_bold = len(runs) > 1 and all(run.bold for run in runs if run.text.strip())
    return Cell(text, 0, 0, spans.get("row", 1), spans.get("col", 1), is_bold)


def _paragraphs(content: str, hyphenation: Hyphenation, is_item: bool) -> Iterator[Block]:
    """Splits a Markdown paragraph into blocks.

    Converters set captions, footnotes and bulleted items on the next line of a paragraph.
    """
    groups: list[list[str]] = []
    for line in filter(None, map(str.strip, content.split("\n"))):
        if (
            not groups
            or line.startswith("•")
            or _FOOTNOTE.match(line)
            or _is_next_caption(groups[-1], line)
        ):
            groups.append([])
        groups[-1].append(line)
    for lines in groups:
        text = hyphenation.join(lines)
        footnote = _FOOTNOTE.match(text)
        is_footnote = footnote or _FOOTNOTE_SPAN.match(text)
        block = text_block("prose", _runs(text[footnote.end() if footnote else 0 :]))
        is_references = REFERENCES.fullmatch(block.text) and not block.text.endswith(":")
        if is_references and not is_singular(block.text):
            block.kind = "heading"
        elif CAPTION.match(block.text):
            block.kind = "caption"
        elif is_footnote:
            block.kind = "footnote"
        else:
            block.is_item = is_item or bool(LIST_MARKER.match(block.text))
        yield block


def _is_next_caption(lines: list[str], line: str) -> bool:
    return bool(CAPTION.match(line)) and lines[-1].endswith((".", ")"))


def _runs(text: str) -> list[Run]:
    if "<" in text:
        text = _EMPHASIS_TAG.sub(_starred, _SUPERSCRIPT.sub("", text.replace("<br>", " ")))
        text = _TAG.sub("", text)
    if "]" in text:
        text = _FOOTNOTE_MARK.sub("", _LINK.sub(r"\1", _IMAGE.sub("", text)))
    if "$" in text:
        text = _MATH.sub(_words_from_math, text)
    if "\\(" in text:
        text = _BRACKETED_MATH.sub(lambda match: math_text(match[1]), text)
    return _emphasised(text, False, False)


def _starred(tagged: re.Match[str]) -> str:
    stars = "**" if tagged[1] in ("b", "strong") else "*"
    return f"{stars}{tagged[2]}{stars}" if _EMPHASIS.fullmatch(f"*{tagged[2]}*") else tagged[2]


def _emphasised(text: str, bold: bool, italic: bool) -> list[Run]:
    runs: list[Run] = []
    position = 0
    for match in _EMPHASIS.finditer(text) if "*" in text or "_" in text or "`" in text else ():
        runs.append(Run(_unescaped(text[position : match.start()]), bold, italic))
        strength = 0 if match[1] == "`" else len(match[1])
        runs += _emphasised(match[2], bold or strength > 1, italic or strength % 2 == 1)
        position = match.end()
    return [*runs, Run(_unescaped(text[position:]), bold, italic)]


def _unescaped(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(r"\1", text)
    return tidy(html.unescape(text)) if "&" in text else text


def _words_from_math(match: re.Match[str]) -> str:
    r"""A formula as plain text, if it only spells a name or a number.

    Converters set names as formulas: ``$\mathrm { B L E U } _ { 4 }$`` reads as BLEU_4.
    """
    formula = _FONT.sub(r"\1", match[1]).replace("\\%", "%")
    if "{" not in match[1] or not _PLAIN_MATH.fullmatch(formula):
        return math_text(match[1]) if _SPACED_NUMBER.search(formula) else match[0]
    return re.sub(r"[\s{}]", "", formula)
