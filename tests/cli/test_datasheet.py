"""The HEDS form, its files and its rules."""

import csv
import json
import random

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backend.datasheet import comparison, suggestions
from backend.datasheet.documents import to_latex
from backend.datasheet.files import Loaded, parse_sheet, read_sheet, to_json
from backend.datasheet.sheet import (
    CRITERIA_KEY,
    QUESTIONS,
    Answer,
    Sheet,
    choose_qcet,
    chosen_qcet,
    count_problems,
    find_problems,
    qcet_criteria,
)
from backend.datasheet.storage import SheetStorage
from backend.exchange.markup import latex_text, markdown_text
from evalatlas import datasheets
from evalatlas.shipped import EXAMPLE_DRAFT
from extraction.errors import UsageError
from tests.support import ROOT, write

Q = QUESTIONS


@pytest.fixture
def heds(shared):
    return shared / "methods" / "heds"


def reloaded(entries):
    return parse_sheet(json.dumps(entries).encode(), "a.json")


def said(sheet, number, slot=""):
    return Q[number].lines(sheet.answer(Q[number], slot))


def tick(number, position, words=None, slot=""):
    entry = {"data": {slot: True}, "control": {}} | ({"text": {slot: words}} if words else {})
    return {Q[number].option_key(position): entry}


def test_the_form_has_the_official_keys_and_values_and_words_of_its_own(heds):
    official = json.loads((heds / "heds3_questions.json").read_text())["questions"]
    assert [q["number"] for q in official] == list(Q)
    for theirs, ours in zip(official, Q.values(), strict=True):
        options = theirs.get("options", [])
        assert ours.key == theirs["key"]
        assert ours.kind == theirs["type"]
        assert ours.is_per_criterion == theirs["per_criterion"]
        assert ours.prompt not in (theirs["question"], "")
        assert list(ours.options) == [option["value"] for option in options]
        for rule in ("needs_text", "exclusive"):
            assert getattr(ours, rule) == tuple(n for n, o in enumerate(options, 1) if o.get(rule))


@pytest.mark.parametrize("name", ["blank", "filled"])
def test_an_official_export_round_trips_and_can_be_typed_in(cli, heds, name):
    path = heds / "sheets" / f"tool_export_v3_{name}.json"
    assert cli("heds", "convert", path, "--format", "json").out.strip() == path.read_text().strip()
    (original, notes), typed = read_sheet(path), Sheet()
    for criterion in original.criteria:
        typed.add_criterion(criterion)
    for question, slot in original.places():
        typed.set(question, slot, original.answer(question, slot))
    assert json.loads(to_json(typed)) == json.loads(path.read_text())
    assert notes == []


def test_the_rules():
    sheet = Sheet()
    assert count_problems(find_problems(sheet)) == "0 errors, 41 warnings"
    sheet.add_criterion("Fluency")
    assert len(find_problems(sheet)) == 62
    for number, answer, levels in (
        ("3.2.1", Answer("12"), []),
        ("3.2.1", Answer("N/A"), []),
        ("3.2.1", Answer(" "), ["warning"]),
        *(("3.2.1", Answer(text), ["error"]) for text in ("twelve", "1.5", "-1", "²")),
        ("2.4", Answer("Images", (1, 42)), ["error"]),
        ("2.4", Answer(" ", (185,)), ["warning"]),
        ("2.4", Answer("Only details"), ["warning"]),
        ("3.3.5", Answer("", (5,)), []),
    ):
        sheet.set(Q[number], "", answer)
        assert [p.level for p in find_problems(sheet) if p.question is Q[number]] == levels


def test_the_older_sheets_keep_their_meaning_and_every_text(heds):
    paths = sorted((heds / "sheets").glob("sheet_*_v2.json"))
    assert len(paths) == 11
    for path in paths:
        sheet, notes = read_sheet(path)
        language = "German" if "07" in path.name else "English"
        assert said(sheet, "2.4")[0] == said(sheet, "2.5")[0] == language
        assert [p for p in find_problems(sheet) if p.level == "error"] == []
        assert any(note.startswith("3.2.2.5") for note in notes)
        kept = "\n".join(str(v) for e in sheet.entries.values() for v in e["data"].values())
        for entry in json.loads(path.read_text()).values():
            texts = [v for v in entry["data"].values() if isinstance(v, str) and len(v) > 3]
            assert [text for text in texts if text not in kept] == []
        assert reloaded(sheet.entries).sheet == sheet
    first, tenth = (read_sheet(paths[n]).sheet for n in (0, 9))
    assert first.criteria == ["Meaning"]
    assert said(first, "3.3.5") == ["Evaluators must complete the whole evaluation in one sitting"]
    assert [said(first, n, "Meaning") for n in ("4.3.1.1", "4.3.3", "4.3.11.1", "4.3.12.1")] == [
        ["Closest in meaning"], ["2"], ["Krippendorff's alpha"], ["Not measured"],
    ]  # fmt: skip
    assert [first.answer(Q[n]).ticked for n in ("1.1.1", "1.2", "5.2", "5.3")] == [(1,)] * 4
    assert said(tenth, "3.1.2")[0] == "By manual, arbitrary selection"


def test_every_older_option_lands_on_one_that_means_the_same(heds):
    keys = {question.key: question for question in Q.values()}
    moved = {}
    for old in json.loads((heds / "heds2_questions.json").read_text())["questions"]:
        if (new := keys.get(old["key"])) and new.options and not new.is_per_criterion:
            options = old.get("options", [])
            for n, option in enumerate(options, 1):
                if n < 21 or n > 182:
                    sheet = reloaded(tick(new.number, n, option["value"])).sheet
                    (now,) = sheet.answer(new).ticked
                    moved |= {(new.number, n): now} if now != n else {}
    assert moved == {
        ("2.2", 13): 14,
        **{(q, n): n % 185 + 1 for q in ("2.4", "2.5") for n in (*range(1, 21), 183, 184, 185)},
        **{("3.1.2", n): n + 1 for n in (3, 4, 5)},
        **{("3.3.5", n): now for n, now in ((1, 2), (2, 4), (3, 5))},
    }


def test_a_file_has_no_version_so_each_answer_is_judged():
    link = {Q["1.1.1"].key: {"data": {"": "https://example.org/a"}}}
    numbered = {Q["5.1"].key: {"data": {"": "None"}, "number": "5.1"}}
    for entries, language in (
        (tick("2.4", 42), "English"),
        (tick("2.4", 41, "40. Dzongkha"), "Dzongkha"),
        (tick("2.4", 41, "41. English"), "English"),
        (tick("2.4", 41) | link, "English"),
        (tick("2.4", 41, "40. Dzongkha") | link | numbered, "English"),
        (tick("2.4", 42, "41. English") | link | numbered, "English"),
    ):
        assert said(reloaded(entries).sheet, "2.4") == [language]
    sheet, notes = reloaded({Q["5.2"].key: {"data": {"": "No names, but voices"}}})
    assert sheet.answer(Q["5.2"]) == Answer("No names, but voices")
    assert "tick an option" in notes[1]


def test_unknown_keys_survive_edits():
    theirs = {"mine": [1, {"a": None}], f"{CRITERIA_KEY}-extra": {"data": {"A": "x"}, "more": 1}}
    sheet, notes = reloaded(theirs | {CRITERIA_KEY: {"control": {"A": True}}})
    sheet.rename_criterion("A", "B")
    saved = json.loads(to_json(sheet))
    assert saved["mine"] == theirs["mine"]
    assert len(notes) == 2
    assert saved[f"{CRITERIA_KEY}-extra"] == {"data": {"B": "x"}, "more": 1}


NAMES = st.sampled_from(["A", "a", "B", "C d", "__proto__"])


@given(
    st.lists(
        st.tuples(st.sampled_from(["add", "copy", "rename", "delete", "set"]), NAMES, NAMES),
        max_size=12,
    )
)
def test_criteria_behave_like_an_ordered_dictionary(steps):
    sheet, model = Sheet(), {}
    for number, (verb, one, other) in enumerate(steps):
        try:
            if verb == "add":
                model[sheet.add_criterion(one)] = Answer()
            elif verb == "copy":
                new = sheet.copy_criterion(one, other)
                model[new] = model[one]
            elif verb == "rename":
                sheet.rename_criterion(one, other)
                model = {other if name == one else name: v for name, v in model.items()}
            elif verb == "delete":
                sheet.delete_criterion(one)
                del model[one]
            elif one in model:
                model[one] = Answer(f"Step {number}", (number % 3 + 1,))
                sheet.set(Q["4.1.1"], one, model[one])
        except UsageError:
            continue
    back, notes = reloaded(sheet.entries | tick("5.2", 1))
    assert [(name, back.answer(Q["4.1.1"], name)) for name in back.criteria] == list(model.items())
    assert notes == []
    assert sum(back.part(CRITERIA_KEY, "control").values()) == bool(model)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not JSON"),
        (b'{"heds-a": 1', "line 1, column 13"),
        (b'["heds-a"]', "no key that starts with heds-"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"heds-a": NaN}', "impossible number"),
        (b" " * 6_000_000, "over the limit of 5 MB"),
        (b'{"heds-ethics-review_body": "x"}', "review_body must be an object"),
        (b'{"heds-ethics-personal_data-1": {"data": {"": "false"}}}', "true or false"),
        (b'{"heds-a": 1, "evalatlas-suggestions": {"data": {"": "[1]"}}}', "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_reason(cli, tmp_path, content, reason):
    result = cli("heds", "check", write(tmp_path / "a.json", content))
    assert result.code == 2
    assert reason in result.err


def test_qcet_answers_follow_the_taxonomy(heds):
    with (heds / "qcet_taxonomy.csv").open() as file:
        nodes = [row for row in csv.DictReader(file) if row["is_criterion"] == "True"]
    assert {node["node_id"] for node in nodes} == qcet_criteria().keys()
    sheet = Sheet()
    sheet.add_criterion("A")
    for node in nodes:
        choose_qcet(sheet, "A", node["node_id"])
        kind, aspect, frame = (" ".join(said(sheet, f"4.1.{n}", "A")).lower() for n in (1, 2, 3))
        assert kind == node["quality_type"]
        assert chosen_qcet(sheet, "A") == node["node_id"]
        assert aspect.startswith(node["aspect"].replace("whole", "both"))
        frames = [w for w in ("own right", "input", "target", "external") if w in frame]
        assert [w in node["frame_of_reference"] for w in frames] == [True]


def test_suggestions_answer_nothing_until_they_are_accepted(cli, tmp_path):
    agreement = (
        "Fleiss' kappa among the annotators is 0.41 for fluency and 0.63 for informativeness."
    )
    text = EXAMPLE_DRAFT.read_text().replace("higher on both.", f"higher on both. {agreement}")
    path = tmp_path / "sheet.json"
    assert cli("heds", "new", "--from", write(tmp_path / "a.md", text), "-o", path).code == 0
    sheet = read_sheet(path).sheet
    assert len(find_problems(sheet)) == 41
    quotes = [quote.quote for s in suggestions.pending(sheet) for quote in s.evidence]
    assert all(quote in " ".join(text.split()) for quote in quotes)
    assert all(s.evidence for s in suggestions.pending(sheet))
    assert cli("heds", "new", "-o", path).code == 2
    cli("heds", "accept", path, "3.2", "-o", path)
    assert [said(read_sheet(path).sheet, n) for n in ("3.1.1", "3.2.1")] == [[], ["6"]]
    cli("heds", "accept", path, "-o", path)
    sheet = read_sheet(path).sheet
    assert [said(sheet, n) for n in ("2.3", "2.5", "3.1.1", "3.2.5")] == [
        ["Data-to-text generation"], ["English"], ["120"], ["Crowd workers."],
    ]  # fmt: skip
    assert {c: said(sheet, "4.3.3", c) + said(sheet, "4.3.11.2", c) for c in sheet.criteria} == {
        "Fluency": ["5", "Fleiss' κ = 0.41"],
        "Informativeness": ["5", "Fleiss' κ = 0.63"],
    }
    assert suggestions.KEY not in sheet.entries


def test_two_sheets_are_compared_with_their_criteria_paired(cli, store, tmp_path):
    a, b = Sheet(), Sheet()
    for sheet, names, raters in (
        (a, ("Grammar", "Wit"), "3"),
        (b, ("Length", "grammaticality"), "5"),
    ):
        for name in names:
            sheet.set(Q["4.3.3"], sheet.add_criterion(name), Answer("5" + " " * int(raters)))
        sheet.set(Q["3.2.1"], "", Answer(raters))
    table = comparison.compare(a, b).fillna("").query("status != 'blank'")
    assert table[["number", "criterion_a", "criterion_b", "status"]].to_numpy().tolist() == [
        ["3.2.1", "", "", "different"],
        ["4.3.3", "Grammar", "grammaticality", "same"],
        ["4.3.3", "Wit", "", "only_a"],
        ["4.3.3", "", "Length", "only_b"],
    ]
    SheetStorage(store).add("Original", Loaded(a, []))
    result = cli("heds", "diff", "Original", write(tmp_path / "b.json", to_json(b)))
    assert "3.2.1 Number of evaluators\n  A: 3\n  B: 5\n" in result.out


def test_the_shelf_replaces_nothing_and_a_failed_edit_saves_nothing(store):
    shelf = SheetStorage(store)
    assert [shelf.add("A", Loaded(Sheet(), [])) for _ in range(3)] == ["A", "A (2)", "A (3)"]
    with pytest.raises(UsageError), shelf.editing("A") as loaded:
        loaded.sheet.add_criterion("Wit")
        loaded.sheet.add_criterion("wit")
    with pytest.raises(UsageError, match="already"):
        shelf.rename("A", "A (2)")
    assert shelf.get("A").sheet.criteria == []


def test_a_stored_sheet_of_the_first_format_opens_whole():
    sheet = SheetStorage(ROOT / "tests" / "stores" / "tools-1").get("Allotments").sheet
    assert said(sheet, "3.2.1") == ["6"]
    assert sheet.criteria == ["Wit"]
    assert len(suggestions.pending(sheet)) == 17


@given(st.text())
def test_any_text_stays_text_in_markdown(text):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(markdown_text(text))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    assert {child.type for token in tokens for child in token.children or []} <= {"text"}


def test_latex_compiles_alone_and_as_an_appendix_whatever_the_answers(compiled, tmp_path):
    chance, sheet = random.Random(0), Sheet()
    alphabet = "".join(chr(n) for n in range(0x3000) if not 0xD800 <= n < 0xE000) + "中文😀"
    slot = sheet.add_criterion(r"}{ \end{document} 100% & $x_1^2$ #")
    for question, place in sheet.places():
        noise = "".join(chance.choices(alphabet[:600] + "\\{}%\n " * 40, k=300))
        sheet.set(question, place, Answer(noise, tuple(question.positions[-1:])))
    sheet.set(Q["4.3.7"], slot, Answer("Before \\input{secret} ^^41 <a|b> --x 50% after\n[1] κ 中"))
    sheet.set(Q["5.1"], "", Answer("w" * 30_000))
    sheet.set(Q["5.4"], "", Answer(alphabet))
    source = to_latex(sheet)
    assert source.isascii()
    compiled(tmp_path, source, "sheet")
    paper = r"\documentclass[twocolumn]{article}\begin{document}\appendix"
    paper += r"\input{sheet}Last words.\end{document}"
    pages = pypdfium2.PdfDocument(compiled(tmp_path, paper))
    text = " ".join(word for page in pages for word in page.get_textpage().get_text_range().split())
    assert [
        w
        for w in ("input{secret}", "<a|b> --x 50% after", "[U+4E2D]", "Last words.")
        if w not in text
    ] == []


def test_all_real_sheets_compile(compiled, heds, tmp_path):
    paths = sorted((heds / "sheets").iterdir())
    for path in paths:
        write(tmp_path / f"{path.stem}.tex", to_latex(read_sheet(path).sheet))
    inputs = "".join(rf"\input{{{path.stem}}}" for path in paths)
    compiled(
        tmp_path, rf"\documentclass{{article}}\begin{{document}}\appendix{inputs}\end{{document}}"
    )
    assert len(paths) == 13
    assert "Overfull" not in (tmp_path / "main.log").read_text()


def test_accepting_keeps_the_users_details_and_criterion_and_saves_a_stored_sheet(cli, store):
    cli("heds", "new", "--from", EXAMPLE_DRAFT, "--criterion=Fluent", "--name=Mine")
    with SheetStorage(store).editing("Mine") as loaded:
        loaded.sheet.set(Q["2.5"], "", Answer("British"))
    assert cli("heds", "accept", "Mine", "2.5", "4").out == ""
    sheet = SheetStorage(store).get("Mine").sheet
    assert said(sheet, "2.5") == ["English", "British"]
    assert sheet.criteria == ["Fluent", "Informativeness"]


def test_names_and_addresses_survive():
    assert latex_text("Dąbrowski Þór Ștefan") == r"Dabrowski Th\'or \c{S}tefan"
    assert markdown_text("See https://example.org/a_b#c.") == "See <https://example.org/a_b#c>."


def test_a_suggestion_replaces_no_answer_unless_it_is_told_to():
    sheet = datasheets.new(EXAMPLE_DRAFT)
    texts = [s for s in sheet.suggestions if s.text and s.question.kind != "integer" and not s.slot]
    sheet.fill(texts[0].number, "My own words")
    sheet.fill("3.2.1", "7")
    assert sheet.accept(texts[0], "3.2.1") == 1
    assert sheet.answer(texts[0].question).text == f"My own words\n{texts[0].text}"
    assert sheet.answer(datasheets.QUESTIONS["3.2.1"]).text == "7"
    sheet.accept("3.2.1", replace=True)
    assert sheet.answer(datasheets.QUESTIONS["3.2.1"]).text != "7"


def test_what_is_deleted_comes_back_with_its_answers(atlas):
    sheets = atlas.datasheets
    sheets.add("mine", datasheets.new(criteria=["Wit", "Pace"]))
    with sheets.editing("mine") as sheet:
        sheet.fill("4.3.2", "Being funny", criterion="Wit")
    sheets.delete("mine", "Wit")
    sheets.delete("mine")
    assert sheets.names() == []
    sheets.add("mine", datasheets.new())
    for _ in range(2):
        sheets.restore(sheets.deleted()[0])
    assert sheets.get("mine").criteria == []
    assert sheets.get("mine (2)").answer(datasheets.QUESTIONS["4.3.2"], "Wit").text == "Being funny"
    assert sheets.deleted() == []
