"""PDFs, e-mails, pages, sheets and archives."""

import io
import json
import struct
import zipfile
from datetime import date, datetime, timedelta
from email.message import EmailMessage

import compressed_rtf
import pypdfium2
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from heldout.errors import BadInput
from intake import ReadOptions, archives, draft, read_cases
from intake.tables import structured, table
from intake.tables.cell_formats import shown
from intake.tables.workbook import workbook_text
from tests.support.documents import archive, pdf, picture, workbook


@pytest.fixture
def seen(read):
    def seen(name, content):
        reading = read(name, content, require_answers=False)
        return reading.cases[0].input, len(reading.cases[0].attachments), reading.warnings

    return seen


def at(x, y, text, size=10):
    return f"BT /F1 {size} Tf {x} {y} Td ({text}) Tj ET "


def column(x, *lines):
    return "".join(at(x, 150 - 14 * row, line) for row, line in enumerate(lines) if line)


def image(width, height):
    return f"q {width} 0 0 {height} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "


def test_a_table_drawn_by_column_is_read_by_row_and_columns_of_prose_are_not(seen):
    drawn = column(20, "Item", "Rope", "Tar", "Oars") + column(200, "Cost", "4", "", "30")
    assert seen("a.pdf", pdf("", drawn=drawn))[0] == "Item\tCost\nRope\t4\nTar\nOars\t30"
    left = ["The boat is let for the", "season and is to be kept", "afloat at all times by"]
    right = ["the hirer, who also pays", "for any rope that is lost", "or cut while it is out."]
    assert seen("a.pdf", pdf("", drawn=column(20, *left) + column(300, *right)))[0].split("\n") == left + right


def rows(*lines, places=(20, 120, 220)):
    cells = ((x, row, cell) for row, line in enumerate(lines) for x, cell in zip(places, line.split("|"), strict=True))
    return "".join(at(x, 150 - 14 * row, cell) for x, row, cell in cells if cell)


def walls(*places):
    return "".join(f"{x} 100 m {x} 165 l S " for x in places)


LEDGER, SHIFTED = ("Item|Out|In", "Rope|40|", "Hire||90", "|40|90"), at(160, 136, "40") + at(260, 122, "90")


@pytest.mark.parametrize(
    ("drawn", "text", "kept"),
    [
        (rows(*LEDGER), "Item|Out|In/Rope|40/Hire||90/|40|90", 0),
        (rows(*LEDGER, places=(20, 47, 66)) + walls(18, 45, 64, 90), "Item|Out|In/Rope|40/Hire||90/|40|90", 0),
        (rows(LEDGER[0], "Rope||", "Hire||") + SHIFTED + walls(110, 210), "Item|Out|In/Rope|40/Hire||90", 0),
        (rows(LEDGER[0], "Rope||", "Hire||") + SHIFTED, "Item|Out|In/Rope|40/Hire|90", 1),
        (rows("Item|Out|In", "Rope and||", "tar||") + rows("||", "||90"), "Item|Out|In/Rope and||90/tar", 0),
        (
            at(60, 164, "Week")
            + at(180, 164, "14")
            + rows("Pay|Hours|Sum|Less", "Basic|8|200|Loan", "|||Dues", "Bonus||50|", places=(20, 120, 220, 247)),
            "Week|14/Pay|Hours|Sum|Less/Basic|8|200|Loan/|||Dues/Bonus||50",
            0,
        ),
        (rows(*["Oar|1|"] * 7) + at(220, 150, "90"), "Oar|1|90" + "/Oar|1" * 6, 0),
    ],
    ids=["under headings", "close and ruled", "only ruled", "between headings", "wrapped", "close", "lone figure"],
)
def test_an_empty_cell_keeps_its_place_or_the_page_is_kept(seen, drawn, text, kept):
    found, attachments, warnings = seen("a.pdf", pdf("", drawn=drawn))
    assert (found.replace("\t", "|").replace("\n", "/"), attachments) == (text, kept)
    assert ["columns are unclear" in warning for warning in warnings] == [True] * kept


def test_a_raised_figure_in_a_pdf_stays_raised(seen):
    assert seen("a.pdf", pdf("", drawn="BT /F1 12 Tf 20 99 Td (Area 10) Tj /F1 7 Tf 4 Ts (2) Tj ET"))[0] == "Area 10²"


@pytest.mark.parametrize(
    ("drawn", "kept"),
    [
        (image(600, 200) + at(20, 5, "Produced under the protective order of 4 May, and not to be copied"), True),
        (image(600, 200) + "3 Tr " + column(20, *["What the scanner made of this line of it, " * 2] * 8), True),
        (image(30, 20) + column(20, *["A letter under a small crest"] * 3), False),
    ],
    ids=["stamped scan", "OCR", "logo"],
)
def test_a_page_whose_text_cannot_be_trusted_is_kept_as_a_scan_too(seen, drawn, kept):
    text, attachments, [warning] = seen("a.pdf", pdf("", drawn=drawn))
    assert (bool(text), attachments) == (True, kept)
    assert ("page 1: the text may not be" if kept else "1 picture in a.pdf was not read") in warning


def test_a_forms_answers_stand_beside_their_labels(seen):
    fields = [
        "/FT/Tx/V(Heron)/Rect[70 146 150 162]",
        "/FT/Btn/V/Yes/AS/Yes/Rect[5 134 15 144]",
        "/FT/Btn/AS/Off/Rect[185 140 195 148]",
    ]
    objects = "".join(f"{n} 0 obj <</Subtype/Widget/T(f{n}){one}>> endobj\n" for n, one in enumerate(fields, 5))
    listed, drawn = "[5 0 R 6 0 R 7 0 R]", at(20, 150, "Boat") + at(200, 150, "Berth") + at(20, 136, "Sail")
    extras = {"page": f"/Annots{listed}", "catalogue": f"/AcroForm<</Fields{listed}>>", "objects": objects}
    text = seen("a.pdf", pdf("", drawn=drawn + at(200, 136, "Motor"), **extras))[0]
    assert text.split() == ["Boat", "Heron", "Berth", "☒", "Sail", "☐", "Motor"]


LETTER = column(20, *["The berth is let for the season"] * 2)


@pytest.mark.parametrize(
    ("drawn", "text", "kept"),
    [
        (at(20, 150, "Pay in ten whole days") + "49 153 m 92 153 l S", "Pay in [struck out: ten whole] days", 0),
        (at(20, 150, "Pay in ten whole days") + "49 148 m 92 148 l S", "Pay in ten whole days", 0),
        (at(40, 150, "Sail") + "20 149 9 9 re S", "☐ Sail", 0),
        (at(40, 150, "Sail") + "24 149 9 9 re S " + at(25, 150, "X"), "☒ Sail", 0),
        (at(40, 150, "Sail") + "20 149 9 9 re S 21 154 m 24 150 l 28 157 l S", "☒ Sail", 1),
    ],
    ids=["struck", "underlined", "empty box", "typed cross", "drawn tick"],
)
def test_what_is_drawn_on_a_pdfs_words_is_written_out(seen, drawn, text, kept):
    found, attachments, _ = seen("a.pdf", pdf("", drawn=drawn))
    assert (found.split(), attachments) == (text.split(), kept)


@pytest.mark.parametrize(
    ("drawn", "counted"),
    [
        ("1 g " + at(20, 100, "SECRET words"), "1 hidden passage"),
        (at(20, 100, "SECRET words", size=1), "1 hidden passage"),
        (at(20, 100, "SECRET words") + "18 96 90 14 re f", "1 blacked-out passage"),
        ("400 40 m 450 90 l 500 40 l 450 60 l f", "1 drawing"),
    ],
    ids=["white", "tiny", "blacked out", "logo"],
)
def test_what_a_pdfs_text_leaves_out_is_counted(seen, drawn, counted):
    text, attachments, warnings = seen("a.pdf", pdf("", drawn=LETTER + drawn))
    assert ("SECRET" in text, attachments) == (False, 0)
    assert f"{counted} in a.pdf was not read." in warnings


@pytest.mark.parametrize(
    ("annotation", "text", "kept"),
    [
        ("/StrikeOut/Rect[48 148 65 159]", "Pay in [struck out: ten] days", 0),
        ("/Text/Contents(Too soon)/Rect[200 145 215 160]", "Pay in ten days\t[comment: Too soon]", 0),
        ("/Ink/Rect[48 148 65 159]", "Pay in ten days", 1),
    ],
)
def test_a_pdfs_markup_is_written_out_or_shown(seen, annotation, text, kept):
    data = pdf("", drawn=at(20, 150, "Pay in ten days"), page=f"/Annots[<</Subtype{annotation}>>]")
    assert seen("a.pdf", data)[:2] == (text, kept)


def test_of_a_long_pdf_only_the_scanned_page_is_kept_as_a_picture(read):
    whole, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for drawn in (LETTER, image(600, 200), LETTER):
        whole.import_pages(pypdfium2.PdfDocument(pdf("", drawn=drawn)))
    whole.save(saved)
    [case] = read("a.pdf", saved.getvalue(), require_answers=False).cases
    [page] = case.attachments
    assert (page.name, page.media_type) == ("a.pdf, page 2", "image/png")
    drawn_elsewhere = case.model_copy(update={"attachments": (page.model_copy(update={"data": picture()}),)})
    assert drawn_elsewhere.digest() == case.digest()


def test_lam_and_alef_in_one_glyph_keep_their_order(seen):
    glyphs = "3 beginbfchar <61> <0645> <62> <06440627> <63> <06A9> endbfchar"
    mapping = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {glyphs} endcmap"
    data = pdf("abc", objects=f"5 0 obj <</Length {len(mapping)}>> stream\n{mapping}\nendstream endobj\n")
    assert seen("a.pdf", data.replace(b"/Helvetica", b"/Helvetica/ToUnicode 5 0 R"))[:2] == ("کلام", 0)


@pytest.mark.parametrize("backwards", [False, True], ids=["drawn from the left", "drawn from the right"])
@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("Acme Ltd (بم) کام", "ماک (مب) Acme Ltd"),
        ("%15 1403/05/12 کام", "ماک 1403/05/12 15%"),
        ("Sold to بم 12 کام in May", "Sold to ماک 12 مب in May"),
    ],
)
def test_a_line_from_right_to_left_is_read_by_where_its_letters_stand(seen, shown, text, backwards):
    codes = dict(zip("ماکب", "wxqz", strict=True))
    pairs = " ".join(f"<{ord(code):02X}> <{ord(letter):04X}>" for letter, code in codes.items())
    mapping = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 4 beginbfchar {pairs} endbfchar endcmap"
    letters = [
        f"BT /F1 10 Tf {20 + 6 * place} 150 Td <{ord(codes.get(letter, letter)):02X}> Tj ET "
        for place, letter in enumerate(shown)
    ]
    objects = f"5 0 obj <</Length {len(mapping)}>> stream\n{mapping}\nendstream endobj\n"
    data = pdf("", drawn="".join(letters[:: -1 if backwards else 1]), objects=objects)
    assert seen("a.pdf", data.replace(b"/Helvetica", b"/Courier/ToUnicode 5 0 R"))[0] == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Flat 2<div>14 Quay</div>Hull", "Flat 2\n14 Quay\nHull"),
        ("<table><tr><td><p>Tar</p><td><td><p>3</p><tr><td>Oar<td>1<td>9</table>", "Tar\t\t3\nOar\t1\t9"),
        ("<table><tr><td rowspan=2>Tar<td>1<td>2<tr><td>3<td>4<tr><td>Oar<td>5</table>", "Tar\t1\t2\n\t3\t4\nOar\t5"),
        ('<ol start="3" type="a"><li>Tar<li><p>Oar</p></ol>', "c. Tar\nd. Oar"),
        ("4 m<sup>2</sup> <s>daily</s> <input type=checkbox checked>", "4 m² [struck out: daily] ☒"),
        ("<table><tr><td>Out<td>In<tr><td>&nbsp;<td>9</table>", "Out\tIn\n\t9"),
        ("Hire<table><tr><td><td>In<tr><td>Oar<td>9</table>", "Hire\n\tIn\nOar\t9"),
        ("<div style='display:flex'><b>Berth 4</b><b>12</b></div>", "Berth 4\t12"),
        ("<b style='display:inline-block'>Berth 4</b>12", "Berth 4 12"),
        ("<ol style='list-style-type: lower-roman'><li>Tar</ol>", "i. Tar"),
        ("<style>p.a, .b {text-decoration: line-through}</style><p class=a>ten</p>", "[struck out: ten]"),
        ("<blockquote type=cite>How many?<br>When?</blockquote>Four", "> How many?\n> When?\nFour"),
        ("<table bgcolor=#036><tr><td><font color=white>Oar</table>", "Oar"),
        ("<style>thead th {background: navy}</style><table><thead><tr><th style='color:#fff'>Oar</table>", "Oar"),
        ("<style>@media (max-width: 9px) {.a {display: none}}</style><p class=a>Oar", "Oar"),
        ("<div style='font-size:0px'><p style='font-size:14px'>Oar</div>", "Oar"),
        ("<pre>a  b\nc</pre><p style='display: none'>unseen</p>", "a  b\nc"),
    ],
)
def test_a_page_is_read_as_it_is_shown(seen, html, text):
    assert seen("a.html", html)[0] == text


@pytest.mark.parametrize(
    "html",
    [
        "<span style='color:white'>SECRET</span>",
        "<font color=#FFFFFE>SECRET</font>",
        "<span style='color: rgb(0, 0, 0); background-color: black'>SECRET</span>",
        "<span style='font-size:1.0pt'>SECRET</span>",
        "<div style='max-height:0; overflow:hidden'>SECRET</div>",
        "<style><!-- .pre {display:none !important} --></style><span class='a pre'>SECRET</span>",
    ],
)
def test_words_that_a_page_does_not_show_are_left_out_aloud(seen, html):
    text, _, warnings = seen("a.html", f"<p>Pay <span style='background:yellow'>now</span>{html}")
    assert (text, warnings) == (
        "Pay now",
        ["1 highlight in a.html was not read.", "1 hidden passage in a.html was not read."],
    )


def test_cells_that_show_nothing_are_left_out_aloud():
    def adjust(sheet):
        for address in ("A1", "B2", "A3"):
            sheet[address].font = Font(color="FFFFFF")
        sheet["A3"].fill = PatternFill("solid", fgColor="003366")
        sheet.add_table(Table(displayName="Stock", ref="A1:A2"))
        sheet["B3"].number_format, sheet["C3"].font = ";;;", Font(size=1)

    data = workbook([["Item"], ["Tar", "SECRET"], ["Oar", "SECRET", "SECRET"]], adjust)
    assert workbook_text("a.xlsx", data) == (
        "Sheet: Sheet\nItem\nTar\nOar",
        ["3 hidden cells in a.xlsx were not read."],
    )


def test_a_mails_parts_are_read_in_order_and_the_rest_is_named(seen):
    message, rich = EmailMessage(), EmailMessage()
    message.set_content("Plain version")
    rich.set_content('<p>Above</p><img src="cid:crest">', subtype="html")
    rich.add_related(picture(), "image", "png", cid="<crest>")
    rich.add_attachment(pdf("Inside"), "application", "pdf", filename="b.pdf", disposition="inline")
    rich.add_attachment("<p>Below</p>", subtype="html", disposition="inline")
    rich.add_attachment(b"x", "application", "octet-stream", filename="c.pptx")
    message.make_alternative()
    message.attach(rich)
    text, attachments, warnings = seen("a.eml", message.as_bytes())
    assert (text, attachments) == ("Above\n\nAttached: b.pdf\nInside\n\nBelow\n\nAttached: c.pptx", 0)
    assert [line.partition(" was not")[0] for line in warnings] == ["1 picture in a.eml", "a.eml/c.pptx"]


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [
        ("iso-8859-1", "“€5”".encode("cp1252"), "“€5”"),
        ("us-ascii", "é".encode(), "é"),
        ("gb2312", "镕".encode("gbk"), "镕"),
    ],
)
def test_a_mails_charset_means_what_it_does_to_a_mail_program(seen, charset, body, text):
    assert seen("a.eml", f"Content-Type: text/plain; charset={charset}\n\n".encode() + body)[0] == text


def test_a_padded_line_of_quoted_printable_text_still_goes_on(seen):
    assert seen("a.eml", "Content-Transfer-Encoding: quoted-printable\n\nMoor= \ning")[0] == "Mooring"


def test_a_flowed_line_goes_on(seen):
    mail = "Content-Type: text/plain; format=flowed; delsp=yes\n\nPay 12,5 \n00 by  \nMay\n-- \nAnn"
    assert seen("a.eml", mail)[0] == "Pay 12,500 by May\n-- \nAnn"


def test_a_file_in_the_plainer_version_of_a_mail_is_read(seen):
    mail = EmailMessage()
    mail.set_content("See this")
    mail.add_alternative("<p>See this</p>", subtype="html")
    mail.get_payload(0).add_attachment("The terms", filename="terms.txt")
    assert seen("a.eml", mail.as_bytes())[0] == "See this\n\nAttached: terms.txt\nThe terms"


def test_a_damaged_attachment_is_named_and_the_mail_is_read(seen):
    message = EmailMessage()
    message.set_content("See the deed")
    message.add_attachment(b"SECRET", "application", "pdf", filename="b.pdf")
    text, _, [warning] = seen("a.eml", message.as_bytes())
    assert text == "See the deed\n\nAttached: b.pdf"
    assert warning.startswith("a.eml/b.pdf was not read. It is damaged")


def compound_file(tree):
    """Office's older container, from nested dictionaries of streams. Each stream is padded out of the mini stream."""
    entries, sectors, chain = [], [], [-3] * 4

    def stored(data):
        start, count = len(chain), -(-len(data) // 512)
        sectors.append(data.ljust(512 * count, b"\0"))
        chain.extend([*range(start + 1, start + count), -2])
        return start

    def add(name, content, kind):
        entry = {"name": name, "kind": kind, "next": -1, "child": -1, "start": -2, "size": 0}
        entries.append(entry)
        index = len(entries) - 1
        if isinstance(content, bytes):
            entry |= {"start": stored(content.ljust(4096, b"\0")), "size": max(len(content), 4096)}
        for key, inner in content.items() if isinstance(content, dict) else ():
            added = add(key, inner, 2 if isinstance(inner, bytes) else 1)
            entries[added]["next"], entry["child"] = entry["child"], added
        return index

    add("Root Entry", tree, 5)
    rows = [(one["name"].encode("utf-16-le"), *list(one.values())[1:]) for one in entries]
    listing = (struct.pack("<64sHBB3i36xiQ", n, len(n) + 2, k, 1, -1, r, c, s, z) for n, k, r, c, s, z in rows)
    first = stored(b"".join(listing))
    header = struct.pack("<16x5H6x9i", 62, 3, 0xFFFE, 9, 6, 0, 4, first, 0, 4096, -2, 0, -2, 0)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + header + struct.pack("<109i", 0, 1, 2, 3, *[-1] * 105)
    return header + struct.pack("<512i", *chain, *[-1] * (512 - len(chain))) + b"".join(sectors)


def outlook(header, texts, **storages):
    streams = {f"__substg1.0_{key:04X}001F": text.encode("utf-16-le") for key, text in texts.items()}
    listing = b"".join(struct.pack("<HHIQ", 0x1F, key, 6, 4096) for key in texts)
    return {"__properties_version1.0": (bytes(header) + listing).ljust(header + 4096, b"\0"), **streams, **storages}


def test_an_outlook_message_is_read_with_the_one_that_it_forwards(seen):
    inner = outlook(24, {0x37: "Mooring", 0x1000: "It is yours."})
    attached = {"__attach_version1.0_#00000000": outlook(8, {}, **{"__substg1.0_3701000D": inner})}
    data = compound_file(outlook(32, {0x37: "Fw: Mooring", 0xE04: "Zoë", 0x1000: "See below."}, **attached))
    assert seen("a.msg", data)[0] == (
        "To: Zoë\nSubject: Fw: Mooring\n\nSee below.\n\nAttached: forwarded.msg\nSubject: Mooring\n\nIt is yours."
    )


def test_an_outlook_messages_table_is_read_from_the_html_inside_its_rtf(seen):
    rtf = (
        rb"{\rtf1\ansi\fromhtml1 {\*\htmltag <table><tr><td>}Tar\htmlrtf \tab only RTF\htmlrtf0 "
        rb"{\*\htmltag <td><s>}\'a33{\*\htmltag </s></table>}}"
    )
    message = outlook(32, {0x1000: "Tar 3"}, **{"__substg1.0_10090102": compressed_rtf.compress(rtf)})
    assert seen("a.msg", compound_file(message))[0] == "Tar\t[struck out: £3]"


def test_an_outlook_message_in_rich_text_keeps_its_struck_words(seen):
    rtf = compressed_rtf.compress(rb"{\rtf1\ansi Pay {\strike ten} six}")
    message = outlook(32, {0x1000: "Pay ten six"}, **{"__substg1.0_10090102": rtf})
    assert seen("a.msg", compound_file(message))[0] == "Pay [struck out: ten] six"


def test_an_old_workbook_is_read_with_its_formats(read):
    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def begin(kind):
        return record(0x809, struct.pack("<4H8x", 0x600, kind, 1, 1997))

    styles = b"".join(record(0xE0, struct.pack("<HH16x", 0, code)) for code in (0, 9))
    texts = [(0, 0, b"input"), (0, 1, b"expected"), (1, 0, b"Rate?")]
    sheet = b"".join(record(0x204, struct.pack("<4HB", row, at, 0, len(text), 0) + text) for row, at, text in texts)
    sheet = begin(0x10) + sheet + record(0x203, struct.pack("<3Hd", 1, 1, 1, 0.2)) + record(10)
    start = len(begin(5) + styles) + 17
    book = begin(5) + styles + record(0x85, struct.pack("<I4B", start, 0, 0, 1, 0) + b"S") + record(10) + sheet
    [case] = read("a.xls", compound_file({"Workbook": book})).cases
    assert (case.input, case.expected) == ("Rate?", "20%")


@pytest.mark.parametrize(
    ("value", "code", "text", "figure"),
    [
        (2480.5, "[$€-407]#,##0.00", "€2,480.50", "2480.50"),
        (-70, '#,##0.00_);[Red](#,##0.00);"-"', "(70.00)", "-70.00"),
        (0, '0;-0;"nil"', "nil", "0"),
        (-3, "0;[Red]0", "-3", "-3"),
        (0.125, "0%", "13%", "13%"),
        (42, '"PO-"0000', "PO-0042", "42"),
        (5550123, "[<=9999999]###-####;(###) ###-####", "555-0123", "5550123"),
        (2_450_000, '0.0,,"m"', "2.5m", "2500000"),
        (1.5, "0.0# \\k\\g", "1.5 kg", "1.5"),
        (2.75, "# ?/?", "2 3/4", "2.75"),
        (12345, "0.00E+00", "1.23E+04", "12345"),
        (date(2024, 5, 1), "mmm yyyy", "2024-05", None),
        (date(2024, 5, 1), "dddd", "Wednesday", None),
        (datetime.fromisoformat("2024-05-01 09:30"), "h:mm", "09:30", None),
        (timedelta(hours=30), "[h]:mm", "30:00", None),
    ],
)
def test_a_cell_is_read_as_it_is_shown(value, code, text, figure):
    cell = shown(value, code)
    assert (cell, getattr(cell, "figure", None)) == (text, figure)


def test_a_number_check_is_given_the_figure(read):
    book = workbook([["input", "expected"], ["q", 1250]], lambda one: setattr(one["B2"], "number_format", '"£"#,##0'))
    assert read("a.xlsx", book).cases[0].expected == "£1,250"
    assert read("a.xlsx", book, number_fields=(None,)).cases[0].expected == "1250"


def test_hidden_rows_and_columns_are_left_out_aloud(read):
    def hide(sheet):
        sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True

    reading = read("a.xlsx", workbook([["input", "expected", "answer"], ["a", 1, 2], ["b", 3, 4]], hide))
    assert [(case.origin, case.expected) for case in reading.cases] == [("a.xlsx, row 3", "4")]
    assert reading.warnings == ["1 hidden row in a.xlsx was not read.", "1 hidden column in a.xlsx was not read."]


def test_a_cells_raised_and_struck_parts_are_written_out_and_a_struck_row_is_no_case(read):
    def letter(sheet):
        sheet["A2"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "2"))
        sheet["A3"] = sheet["B3"] = CellRichText(TextBlock(InlineFont(strike=True), "ten"), " five")
        sheet["A4"].font = sheet["B4"].font = Font(strike=True)

    book = workbook([["input", "expected"], ["", 1], ["", 2], ["old", 3]], letter)
    reading = read("a.xlsx", book)
    assert [(it.input, it.expected) for it in reading.cases] == [("10²", "1"), ("[struck out: ten] five", "five")]
    assert reading.warnings == ["1 struck-out row in a.xlsx was not read."]
    assert workbook_text("a.xlsx", book)[0].endswith("[struck out: old]\t[struck out: 3]")


@pytest.mark.parametrize(("other", "read_as"), [(date(2024, 1, 9), "2024-01-01"), (45300, "2024-01-01"), (12, "45292")])
def test_a_serial_number_is_a_date_only_among_dates(read, other, read_as):
    reading = read("a.xlsx", workbook([["input", "expected"], ["a", 45292], ["b", date(2024, 1, 2)], ["c", other]]))
    assert (reading.cases[0].expected, len(reading.warnings)) == (read_as, "-" in read_as)


def test_a_serial_number_in_text_is_a_date_among_dates_or_under_their_name(read):
    cases = read("a.csv", "input,Expected end,Expected start date\n45292,45292,45293\nb,9 Jan 2024,45294\n").cases
    assert (cases[0].input, cases[0].expected) == ("45292", {"end": "2024-01-01", "start_date": "2024-01-02"})


def test_a_strict_workbook_is_read(read):
    usual = zipfile.ZipFile(io.BytesIO(workbook([["input", "expected"], ["a", "b"]])))
    strict = {name: usual.read(name).decode() for name in usual.namelist()}
    for space in ("spreadsheetml", "officeDocument"):
        old, new = f"schemas.openxmlformats.org/{space}/2006", f"purl.oclc.org/ooxml/{space}"
        strict = {name: xml.replace(old, new) for name, xml in strict.items()}
    assert read("a.xlsx", archive(strict)).cases[0].expected == "b"


MATTERS = {f"work/{name}/{part}": name for name in "ab" for part in ("in/x.txt", "out/y.txt")}


def test_an_archive_is_read_as_the_folder_that_it_was_made_from(read, write, tmp_path):
    for name, text in MATTERS.items():
        write(name, text)
    cases = read_cases([tmp_path / "work"], ReadOptions()).cases
    assert read("all.zip", archive(MATTERS | {"__MACOSX/._a": "\0"})).cases == cases
    assert read("outer.zip", archive({"inner.zip": archive(MATTERS)})).cases == cases


def test_an_archive_that_came_in_is_part_of_the_input(read):
    files = {"in/room.zip": archive({"deed.txt": "The deed"}), "out/note.txt": "Fine"}
    [case] = read("mill.zip", archive(files)).cases
    assert (case.matter, case.input) == ("mill", "File: deed.txt\nThe deed")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive({"../x.txt": "SECRET"}), "leads out"),
        (archive({"b.zip": archive({"c.zip": archive({"d.zip": archive(MATTERS)})})}), "limit of 3 archives"),
        (archive({"x.txt": "SECRET" * 2000}), "unpacks to over"),
        (archive({}), "holds no files"),
        (b"SECRET", "damaged"),
    ],
    ids=["outside", "nested", "large", "empty", "damaged"],
)
def test_an_archive_past_a_limit_is_refused(refusal, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 10_000)
    assert cause in refusal("a.zip", content)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", json.dumps([{"input": "a", "expected": 1}] * 3), "rows"),
        ("a.csv", "input,expected\n" + "a,1\n" * 3, "rows"),
        ("a.json", json.dumps({"input": [[]] * 30}), "values"),
        ("a.jsonl", json.dumps({"input": "SECRET, " * 30, "expected": 1}), "characters for one case"),
    ],
)
def test_a_table_past_a_limit_is_refused(refusal, monkeypatch, name, content, cause):
    for module, limit, value in [(table, "ROWS", 2), (structured, "ROWS", 2), (structured, "VALUES", 20)]:
        monkeypatch.setattr(module, f"MAX_{limit}", value)
    monkeypatch.setattr(draft, "MAX_CASE_CHARACTERS", 100)
    assert cause in refusal(name, content)


@pytest.mark.parametrize(
    "text", ['[{"input": 1} {"input": 2}]', '[{"input": 1},]', '[{"input": 1}', '[{"input": 1}] x']
)
def test_an_array_that_is_read_an_entry_at_a_time_must_still_be_whole(read, text):
    with pytest.raises(BadInput, match="not valid JSON"):
        read("a.json", text)


@pytest.mark.parametrize("stream", ["__substg1.0_1000001E", "__substg1.0_10130102"])
def test_an_outlook_message_in_an_unknown_code_page_is_refused_and_not_read_as_blank(seen, stream):
    message = outlook(32, {0x37: "Rent"}, **{stream: b"Pay by Friday."})
    message["__properties_version1.0"] = (bytes(32) + struct.pack("<HHIQ", 3, 0x3FFD, 6, 437)).ljust(4128, b"\0")
    with pytest.raises(BadInput, match=r"a\.msg is in a code page that cannot be read"):
        seen("a.msg", compound_file(message))
