import pytest

from intake import ReadOptions, WhoseChanges, read_cases
from intake.word.styles import numeral
from tests.support.documents import commented, docx, numbering, paragraph, run, tracked

CLAUSES = numbering(("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"))
MATHS = 'xmlns:m="m"'


def swap(old, new, author):
    return tracked("del", old, author) + tracked("ins", new, author)


THEIRS = paragraph("Deposit of ", swap("one month", "six months", "Rue Vance"))
BOTH = (THEIRS, paragraph("Notice of ", swap("a week", "a year", "Ida Moss")))


@pytest.fixture
def seen(read):
    def seen(*body, **parts):
        reading = read("a.docx", docx(*body, **parts), require_answers=False)
        return reading.cases[0].input, reading.warnings

    return seen


def points(case):
    return " ".join(point.text for point in case.rubric)


def test_their_changes_and_comments_are_the_input_and_only_ours_are_the_rubric(read):
    body = (*BOTH, paragraph(commented(1, run("No pets")), commented(2, run("."))))
    comments = {1: ("Rue Vance", "We insist."), 2: ("Ida Moss", "Ask for a cat.")}
    reading = read("a.docx", docx(*body, comments=comments), ours=(" ida  MOSS",))
    [case] = reading.cases
    assert (
        case.input == "Deposit of six months\nNotice of a week\nNo pets.\nComment on the clause “No pets.”: We insist."
    )
    assert [point.text.rpartition(": ")[2] for point in case.rubric] == [
        "replace “a week” with “a year”.",
        "Ask for a cat.",
    ]
    assert reading.accounts[0].parts["changes by Rue Vance"] == "not ours: part of the input"


def test_striking_out_their_insertion_is_a_deletion_and_their_breaks_and_rows_are_accepted(read):
    gone = f'<w:tr><w:trPr><w:del w:author="Rue"/></w:trPr><w:tc>{paragraph("Old fee")}</w:tc></w:tr>'
    body = (
        paragraph("Pay ", mark="del", by="Rue"),
        paragraph("rent", tracked("ins", tracked("del", " and rates", "Ida"), "Rue")),
        f"<w:tbl>{gone}</w:tbl>",
    )
    [case] = read("a.docx", docx(*body), ours=("Ida",)).cases
    assert (case.input, points(case)) == (
        "Pay rent and rates",
        "In the clause “Pay rent and rates”: delete “ and rates”.",
    )


@pytest.mark.parametrize("ours", [(), ("Ida Mos",)])
def test_with_several_authors_and_none_known_to_be_ours_it_names_them(read, ours):
    with pytest.raises(WhoseChanges, match=r"'Ida Moss' and 'Rue Vance'.*--ours"):
        read("a.docx", docx(*BOTH), ours=ours)


@pytest.mark.parametrize("folders", [("in/", "out/"), ("", "")])
@pytest.mark.parametrize("first", [THEIRS, paragraph("Deposit of one month")], ids=["their markup", "before it"])
def test_a_matter_holds_one_draft_which_is_the_one_that_we_received(write, tmp_path, folders, first):
    write(f"m/{folders[0]}lease.docx", docx(first, paragraph("Notice of a week")))
    write(f"m/{folders[1]}lease v2.docx", docx(*BOTH))
    [case] = read_cases([tmp_path / "m"], ReadOptions(ours=("Ida Moss",))).cases
    assert case.input == "Deposit of six months\nNotice of a week"


def test_a_colleagues_redline_is_never_taken_for_what_came_in(write, tmp_path):
    write("m/one.docx", docx(THEIRS))
    write("m/two.docx", docx(BOTH[1]))
    with pytest.raises(WhoseChanges, match="none of ours"):
        read_cases([tmp_path / "m"], ReadOptions(ours=("Ida Moss",)))


def struck_by(author, inserted_by, text):
    return tracked("ins", tracked("del", text, author), inserted_by)


def test_a_round_that_they_answered_is_over(read):
    rounds = tracked("del", "ten", "Ida") + struck_by("Rue", "Ida", "three") + struck_by("Ida", "Rue", "five")
    reading = read("a.docx", docx(paragraph("Pay in ", rounds, tracked("ins", "four", "Ida"), " days")), ours=("Ida",))
    [case] = reading.cases
    assert (case.input, points(case).partition(": ")[2]) == ("Pay in five days", "replace “five” with “four”.")
    assert reading.warnings == ["Left out 1 insertion of ours in a.docx, which the other side struck out."]


def test_their_move_is_made_and_ours_is_a_point(read):
    def moved(text, author):
        return [paragraph(tracked(kind, text, author), mark=kind, by=author) for kind in ("moveFrom", "moveTo")]

    (pets, pets_now), (keys, keys_now) = moved("No pets", "Rue"), moved("Two keys", "Ida")
    [case] = read("a.docx", docx(pets, keys, paragraph("Rent"), pets_now, keys_now), ours=("Ida",)).cases
    assert case.input == "Two keys\nRent\nNo pets"
    assert points(case) == "Move “Two keys” so that it stands after the clause “No pets”."


def test_their_reply_to_our_comment_would_give_it_away(shared_data):
    path = shared_data / "documents" / "comments.docx"
    reading = read_cases([path], ReadOptions(ours=("Randy Bartels",)))
    assert any("for answering our markup" in warning for warning in reading.warnings)
    assert "Response from Shay Hill" not in reading.cases[0].input


YARD = "The tenant keeps the yard swept and the gate shut at all hours of the day and night"
RULES, OTHER_RULES = paragraph(YARD), paragraph(YARD, tracked("ins", " and in frost", "Rue Vance"))
NOTICE, DEPOSIT = paragraph("Notice of a week"), paragraph("Deposit of six months")


@pytest.fixture
def matter(write, tmp_path):
    def matter(files, ours=("Ida Moss",)):
        for name, body in files.items():
            write(f"m/{name}.docx", docx(*body))
        reading = read_cases([tmp_path / "m"], ReadOptions(ours=ours))
        [case] = reading.cases
        return case, " ".join(reading.warnings)

    return matter


def test_earlier_and_later_rounds_are_passed_over(matter):
    case, warnings = matter(
        {
            "in/1": [paragraph("Deposit of one month"), NOTICE],
            "in/2": [THEIRS, NOTICE],
            "out/3": [DEPOSIT, BOTH[1]],
            "in/4": [DEPOSIT, paragraph("Notice of a year", tracked("ins", " at most", "Rue Vance"))],
        }
    )
    assert (case.input, warnings.count("Passed over")) == ("Deposit of six months\nNotice of a week", 2)


def test_their_markup_of_the_same_draft_is_the_input_where_our_changes_fit_it(matter):
    case, warnings = matter({"in/1": [OTHER_RULES, NOTICE], "out/2": [RULES, BOTH[1]]})
    assert (case.input.endswith("and in frost\nNotice of a week"), case.input.count("yard")) == (True, 1)
    assert (len(case.rubric), "1.docx is taken as the draft" in warnings) == (1, True)


def test_their_rival_change_to_our_clause_is_a_proposal(matter):
    case, _ = matter({"in/1": [paragraph("Notice of ", swap("a week", "a day", "Rue Vance"))], "out/2": [BOTH[1]]})
    assert case.input.split("\n") == [
        "Notice of a week",
        "The other side proposes: In the clause “Notice of a week”: replace “a week” with “a day”.",
    ]


@pytest.mark.parametrize("folder", ["", "out/"])
def test_rounds_with_one_author_each_are_not_all_ours(matter, folder):
    files = {f"{folder}1": [THEIRS, NOTICE], f"{folder}2": [DEPOSIT, BOTH[1]]}
    with pytest.raises(WhoseChanges, match="'Ida Moss' and 'Rue Vance'"):
        matter(files, ours=())
    case, _ = matter(files)
    assert (case.input, "six" in points(case)) == ("Deposit of six months\nNotice of a week", False)


def test_lists_count_by_level_restart_and_carry_on(seen):
    places = [(0, 1), (1, 1), (2, 1), (2, 1), (1, 1), (2, 1), (0, 3), (1, 1), (0, 2), (0, 0)]
    text, _ = seen(*(paragraph("x", level=level, list_id=key) for level, key in places), numbering=CLAUSES)
    assert text.replace(" x", "").split() == ["1.", "1.1", "(a)", "(b)", "1.2", "(a)", "2.", "2.1", "1.", "x"]


def test_a_style_can_number_and_hide(seen):
    styles = (
        '<w:style w:styleId="Clause"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="Clause"/></w:style>'
        '<w:style w:styleId="Aside"><w:basedOn w:val="Mine"/><w:rPr><w:vanish/></w:rPr></w:style>'
    )
    body = [paragraph(style, style=style) for style in ("Mine", "Aside", "Clause")]
    assert seen(*body, styles=styles, numbering=CLAUSES) == (
        "1. Mine\n2. Clause",
        ["1 hidden passage in a.docx was not read."],
    )


def test_the_draft_is_numbered_as_it_was_before_our_changes(read):
    added = paragraph(tracked("ins", "Cap"), mark="ins", level=0)
    removed = paragraph(tracked("del", "Fine"), mark="del", level=0)
    [case] = read("a.docx", docx(added, removed, paragraph("Law", level=0), numbering=CLAUSES)).cases
    assert (case.input, points(case)) == ("1. Fine\n2. Law", "At the start, add: “Cap”. Delete the clause “Fine”.")


@pytest.mark.parametrize(
    ("number", "kind", "written"),
    [(28, "lowerLetter", "bb"), (49, "upperRoman", "XLIX"), (12, "ordinal", "12th"), (15, "hebrew1", "טו")],
)
def test_numbers_are_written_in_their_format(number, kind, written):
    assert numeral(number, kind) == written


def field(settings):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar></w:r>' + (
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def control(ticked):
    box = f'<w:checkbox><w:checked w:val="{ticked}"/></w:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{run('R')}</w:sdtContent></w:sdt>"


UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
SHOWN = {
    "5 m³ of CO₂": run("5 m") + run("3", UP) + run(" of CO") + run("2", DOWN),
    "2nd of x^(ab)": run("2") + run("nd", UP) + run(" of x") + run("a", UP) + run("b", UP),
    "[struck out: ten days] a week": run("ten ", "<w:strike/>") + run("days ", "<w:strike/>") + run("a week"),
    "≥Ω": '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("W", '<w:rFonts w:ascii="Symbol"/>'),
    "☒☐": control(1) + control(0),
    "☒☐Kent": field('<w:checkBox><w:default w:val="1"/></w:checkBox>')
    + field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')
    + field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="Avon"/><w:listEntry w:val="Kent"/></w:ddList>'),
    "1 2/(a+b)": run("1") + f"<m:f {MATHS}><m:num>{run('2')}</m:num><m:den>{run('a+b')}</m:den></m:f>",
    "1/2 5": f"<m:f {MATHS}><m:num>{run('1')}</m:num><m:den>{run('2')}</m:den></m:f>" + run("5"),
    "2 1/2": run("2") + r"<w:r><w:instrText> EQ \f(1,2) </w:instrText></w:r>",
    "☐ Sail": "<w:r><w:instrText> MACROBUTTON Tick ☐ </w:instrText></w:r>" + run("Sail"),
    "✅✓": '<w:r><w:symEx w:font="Segoe UI Emoji" w:char="2705"/><w:sym w:font="Marlett" w:char="F061"/></w:r>',
    "r²": f"<m:sSup {MATHS}><m:e>{run('r')}</m:e><m:sup>{run('2')}</m:sup></m:sSup>",
}


@pytest.mark.parametrize("text", SHOWN)
def test_what_is_shown_by_its_look_is_written_out(seen, text):
    assert seen(paragraph(SHOWN[text])) == (text, [])


def test_what_text_cannot_hold_is_counted(seen):
    drawn = '<w:r><w:drawing><a:blip xmlns:a="a"/></w:drawing></w:r>'
    _, warnings = seen(paragraph("Plan", drawn, drawn, '<w:r><w:sym w:font="Webdings" w:char="F0E4"/></w:r>'))
    assert warnings == ["2 pictures in a.docx were not read.", "1 symbol in a.docx was not read."]


@pytest.mark.parametrize(
    "merged",
    [
        "<p>Extra terms</p>",
        r"{\rtf1 Extra terms\par}",
        docx(paragraph("Extra terms")),
        "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Extra terms</p>",
    ],
    ids=["html", "rtf", "docx", "mht"],
)
def test_merged_in_content_stands_in_its_place(seen, merged):
    body = paragraph("Above"), '<w:altChunk w:id="aFChunk"/>', paragraph("Below")
    assert seen(*body, merged=merged) == ("Above\nExtra terms\nBelow", [])


def test_changes_in_notes_and_headers_are_points(read):
    note = f'<w:footnote w:id="7">{paragraph("At ", swap("noon", "dusk", "Ida"))}</w:footnote>'
    body = paragraph("Keys", '<w:r><w:footnoteReference w:id="7"/></w:r>')
    [case] = read("a.docx", docx(body, footnotes=note, header=paragraph(swap("Draft", "Final", "Ida")))).cases
    assert case.input == "Keys[^1]\n[^1]: At noon\nDraft"
    assert [point.text.partition(": ")[2] for point in case.rubric] == [
        "replace “noon” with “dusk”.",
        "replace “Draft” with “Final”.",
    ]


def cells(*texts):
    return f"<w:tr>{''.join(f'<w:tc>{paragraph(text)}</w:tc>' for text in texts)}</w:tr>"


LISTS = {
    "numbered.docx": docx(
        paragraph("Mill sale"),
        paragraph("No", level=0),
        paragraph("cap", level=1),
        paragraph("Minor", style="Heading1"),
        paragraph("Late rent", level=0),
        paragraph("Kind regards"),
        numbering=CLAUSES,
    ),
    "styled.docx": docx(paragraph("Mill sale", style="Title"), paragraph("No cap"), paragraph("Late rent")),
    "bold.docx": docx(paragraph(run("Mill sale", "<w:b/>")), paragraph("No cap"), paragraph("Late rent")),
    "table.docx": docx(
        paragraph("Mill sale"),
        f"<w:tbl>{cells('Issue no.', 'Issue')}{cells('1', 'No cap')}{cells('2', 'Late rent')}</w:tbl>",
    ),
    "large.docx": docx(paragraph(run("Mill sale", '<w:sz w:val="36"/>')), paragraph("No cap"), paragraph("Late rent")),
    "struck.docx": docx(*map(paragraph, ("We found these:", "No cap", run("Pets", "<w:strike/>"), "Late rent"))),
    "concerns.docx": docx(f"<w:tbl>{cells('Ref', 'Concern')}{cells('1', 'No cap')}{cells('2', 'Late rent')}</w:tbl>"),
    "named.txt": "Mill sale: issues\nNo cap\nLate rent",
    "underlined.txt": "Mill sale\n=====\nNo cap\nLate rent",
    "untitled.txt": "No cap\n\nLate rent",
}


@pytest.mark.parametrize("name", LISTS)
def test_a_title_is_no_issue(write, tmp_path, name):
    write("m/in/deed.txt", "The deed")
    write(f"m/out/issues {name}", LISTS[name])
    assert read_cases([tmp_path / "m"], ReadOptions()).cases[0].expected == ["No cap", "Late rent"]


HEADED = paragraph("Rent", style="Heading2"), paragraph("Late."), paragraph("Cap", style="Heading2"), paragraph("None.")


@pytest.mark.parametrize(
    ("name", "content"), [("txt", "Mill sale\nRent: Late.\nCap: None."), ("docx", docx(*HEADED))], ids=["text", "Word"]
)
def test_a_heading_belongs_to_one_issue_or_to_none(write, tmp_path, name, content):
    write("m/in/deed.txt", "The deed")
    write(f"m/out/issues.{name}", content)
    assert read_cases([tmp_path / "m"], ReadOptions()).cases[0].expected == ["Rent: Late.", "Cap: None."]


@pytest.mark.parametrize("end", ["", tracked("ins", "Ours")], ids=["received", "redline"])
def test_a_cell_keeps_its_column(seen, end):
    rows = [
        cells("Item", "Out", "In"),
        cells("Oar", "", "1"),
        cells("All", "2").replace("<w:tc>", '<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>', 1),
        cells("3").replace("<w:tr>", '<w:tr><w:trPr><w:gridBefore w:val="2"/></w:trPr>'),
        cells("Tar", f"{run('hot')}</w:p><w:p>{run('cold')}", "4"),
    ]
    text, _ = seen(f"<w:tbl>{''.join(rows)}</w:tbl>", paragraph(end))
    assert text.replace("\t", "|").split() == ["Item|Out|In", "Oar||1", "All||2", "||3", "Tar|hot", "|cold|4"]


def test_a_bullet_that_is_a_tick_box_stays_one(seen):
    lists = numbering(("bullet", "\uf0fe"), ("bullet", "\uf0a8"), ("bullet", "\uf0a7"))
    lists = lists.replace("</w:lvl>", '<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr></w:lvl>')
    assert seen(*(paragraph("Oar", level=level) for level in range(3)), numbering=lists)[0] == "☑ Oar\n☐ Oar\n• Oar"


def test_merged_in_rich_text_is_read_as_it_is_shown(seen):
    merged = r"{\rtf1 10{\super 2} \strike ten\strike0  six{\v SECRET}{\pict 00ff}}"
    assert seen('<w:altChunk w:id="aFChunk"/>', merged=merged) == (
        "10² [struck out: ten] six",
        ["1 picture in a.docx was not read.", "1 hidden passage in a.docx was not read."],
    )


def test_a_drawn_shape_is_counted_unless_it_is_ruling_or_holds_words(seen):
    def shape(form, inside=""):
        return f'<w:r><w:wsp><w:spPr><w:prstGeom prst="{form}"/></w:spPr>{inside}</w:wsp></w:r>'

    box = shape("ellipse", f"<w:txbxContent>{paragraph('Quay')}</w:txbxContent>")
    assert seen(paragraph("Plan", shape("rightArrow"), shape("line"), box)) == (
        "Plan\nQuay",
        ["1 drawing in a.docx was not read."],
    )


WHITE, NAVY = '<w:color w:val="FFFFFF" w:themeColor="background1"/>', '<w:shd w:val="clear" w:fill="003366"/>'


@pytest.mark.parametrize("look", [WHITE, '<w:sz w:val="2"/>', '<w:highlight w:val="black"/>'])
def test_words_that_cannot_be_made_out_are_left_out_aloud(seen, look):
    body = paragraph("Pay", run(" ", look), "ten", run("SEC", look), run("RET", look), "pounds")
    text, warnings = seen(body)
    assert (text.split(), warnings) == (["Pay", "ten", "pounds"], ["1 hidden passage in a.docx was not read."])


@pytest.mark.parametrize(
    "around",
    [
        f"<w:p><w:pPr>{NAVY}</w:pPr>{{}}</w:p>",
        f"<w:tbl><w:tr><w:tc><w:tcPr>{NAVY}</w:tcPr><w:p>{{}}</w:p></w:tc></w:tr></w:tbl>",
        '<w:tbl><w:tblPr><w:tblStyle w:val="Grid"/></w:tblPr><w:tr><w:tc><w:p>{}</w:p></w:tc></w:tr></w:tbl>',
        "<w:p><w:r><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:r></w:p>",
        '<w:p><w:r><w:anchor behindDoc="1"/></w:r>{}</w:p>',
    ],
    ids=["paragraph", "cell", "table style", "text box", "picture behind"],
)
def test_white_words_on_another_ground_are_read(seen, around):
    styles = f'<w:style w:styleId="Grid"><w:tblStylePr><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr></w:style>'
    text, warnings = seen(around.format(run("Cost", WHITE)), styles=styles)
    assert (text, len(warnings)) == ("Cost", "anchor" in around)


def test_highlights_are_counted(seen):
    marked, shaded = '<w:highlight w:val="yellow"/>', '<w:shd w:val="clear" w:fill="{}"/>'.format
    body = paragraph(
        run("Pay ", marked), run("ten", marked), run(" or ", shaded("FFFFFF")), run("six", shaded("FFFF00"))
    )
    assert seen(body) == ("Pay ten or six", ["2 highlights in a.docx were not read."])
