import io
import shutil
import subprocess

import pypdfium2
import pytest
from PIL import Image, ImageChops, ImageDraw, features

from anonymise.anonymiser import Anonymiser, Lists
from anonymise.folding import WORD
from anonymise.scans.boxes import Box, Scans, burn, pages_of, texts_by_case
from anonymise.scans.ocr import Area, PageText, choose_reader
from anonymise.scans.pages import MAX_PAGES, Picture, pictures_of
from heldout.case import Attachment, Case
from heldout.config.suite import Anonymising
from heldout.errors import BadInput

NAME = Area(20, 20, 620, 90)


def slip(*lines):
    blank = Picture.of(Image.new("RGB", (700, 260), "white"), "PNG")
    return burn(blank, [(Area(20, 20 + 80 * row, 620, 90 + 80 * row), line) for row, line in enumerate(lines)]).image()


def attached(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    media_type = "application/pdf" if format == "PDF" else Image.MIME[format]
    return Attachment(name=f"slip.{format.lower()}", media_type=media_type, data=buffer.getvalue())


def scans_of(attachment, reader=None, **more):
    cases = [Case(input="Read the slip.", attachments=(attachment,), **more)]
    pages = list(pages_of(cases, reader))
    return Scans(pages, Anonymiser(cases, Anonymising(), scanned=texts_by_case(pages)), Lists())


def tesseract(language):
    if not shutil.which("tesseract") or language not in subprocess.getoutput("tesseract --list-langs").split():
        pytest.skip(f"Tesseract with {language} is not installed")
    return choose_reader(language)


def test_without_rapidocr_tesseract_reads_english_unasked(monkeypatch):
    tesseract("eng")
    with monkeypatch.context() as patched:
        patched.setattr("importlib.util.find_spec", lambda name: None)
        reader = choose_reader(None)
    assert "Sara Karimi" in reader(Picture.of(slip("Employee: Sara Karimi"), "PNG")).text


def test_ocr_suggests_the_name_and_reads_its_surrogate_back():
    reader = tesseract("eng")
    scans = scans_of(attached(slip("Employee: Sara Karimi", "Net pay: 2,310.55")), reader, expected="Sara Karimi")
    assert [box.reads for box in scans.suggested[0]] == ["Sara Karimi"]
    (outcome,) = scans.finish(scans.suggested)
    reading = reader(pictures_of(outcome.case.attachments[0], "")[0]).text
    assert outcome.problem is None
    assert "Karimi" not in reading + outcome.case.expected
    assert "2,310.55" in reading
    assert reading.count("\n") == 2
    assert len(reading.split("\n")[0].split()) == 3


def test_persian_is_read_and_written():
    if not features.check("raqm"):
        pytest.skip("FriBiDi is not installed")
    scans = scans_of(attached(slip("نام پدر: رضا کریمی")), tesseract("fas"), expected="رضا کریمی")
    assert [box.reads for box in scans.suggested[0]] == ["رضا کریمی"]
    (outcome,) = scans.finish(scans.suggested)
    assert outcome.problem is None
    assert "کریمی" not in outcome.case.expected + tesseract("fas")(pictures_of(outcome.case.attachments[0], "")[0]).text


def test_a_missing_ocr_language_is_an_error_and_not_an_empty_page():
    with pytest.raises(BadInput, match="Install it with those languages"):
        scans_of(attached(slip("text")), choose_reader("eng+absent"))


def test_removing_a_suggested_box_keeps_the_answer_but_covering_it_in_black_does_not():
    scans = scans_of(attached(slip("Employee: Sara Karimi")), tesseract("eng"), expected="Sara Karimi")
    assert scans.cover([[]]).outcomes[0].case.expected == "Sara Karimi"
    blacked_out = scans.cover([[Box(area=NAME)]])
    assert "Karimi" not in blacked_out.outcomes[0].case.expected
    assert "no box says the same" in blacked_out.problems[0]


def test_without_ocr_a_drawn_box_carries_the_answer():
    scans = scans_of(attached(slip("Sara Karimi")), expected="Sara Karimi")
    assert "no box says the same" in scans.cover([[]]).problems[0]
    assert scans.cover([[Box(area=NAME, reads="SARA KARIMI")]]).problems == [None]


@pytest.mark.parametrize("reads", ["48.20", "RM 48.20", "48,20", "۴۸٫۲۰"])
def test_a_box_over_the_total_changes_the_answer_only_when_a_person_says_so(reads):
    scans = scans_of(attached(slip("Total")), expected={"total": "48.20"})
    asked, kept, changed = (scans.cover([[Box(area=NAME, reads=reads, answer=it)]]) for it in (None, "keep", "change"))
    assert (asked.undecided, asked.outcomes[0].case.expected) == ([[True]], {"total": "48.20"})
    assert "whether the answer should change" in asked.problems[0]
    assert (kept.problems, kept.written, kept.outcomes[0].case.expected) == ([None], [[reads]], {"total": "48.20"})
    assert changed.problems == [None]
    assert changed.outcomes[0].case.expected != {"total": "48.20"}


def test_a_total_that_is_stored_as_a_number_stays_on_the_scan():
    covered = scans_of(attached(slip("Total")), expected={"total": 48.2}).cover([[Box(area=NAME, reads="48.20")]])
    assert (covered.written, covered.problems) == ([["48.20"]], [None])


def test_a_corrected_line_of_an_address_is_written_as_the_answer_has_it():
    lines = ["LOT 8, JALAN KENARI 14/2,", "52100 BATU HIJAU, PERAK."]
    read = PageText()
    for row, line in enumerate(["Loi 8, Jalan Kenari 14/2,", "52100 Batu Hijau, Perak."]):
        read.add(f"{line}\n", Area(20, 20 + 80 * row, 620, 90 + 80 * row))
    scans = scans_of(attached(slip("Shop")), lambda picture: read, expected={"address": " ".join(lines)})
    boxes = [Box(area=Area(20, 20 + 80 * row, 620, 90 + 80 * row), reads=lines[row], answer="change") for row in (0, 1)]
    covered = scans.cover([boxes])
    assert covered.problems == [None]
    assert WORD.findall(" ".join(covered.written[0])) == WORD.findall(covered.outcomes[0].case.expected["address"])
    assert "KENARI" not in covered.written[0][0]


def read_as(*lines, **more):
    text, areas = PageText(), [Area(20, 20 + 80 * row, 620, 90 + 80 * row) for row in range(len(lines))]
    for line, area in zip(lines, areas, strict=True):
        text.add(f"{line}\n", area)
    return scans_of(attached(slip("Shop")), lambda picture: text, **more), areas


def test_words_that_ocr_ran_together_stay_apart_in_the_answer_and_in_its_box():
    scans, _ = read_as("Lebuh KenariHijau,52100Perak", expected="Lebuh Kenari Hijau, 52100 Perak")
    covered = scans.cover(scans.suggested)
    answer = covered.outcomes[0].case.expected
    assert (covered.written, len(answer.split()), "Kenari" in answer) == ([[answer]], 5, False)


def test_a_boxed_line_leaves_an_answer_that_was_respelt_from_the_scan():
    scans, areas = read_as("Garden Centre", "4471 Kenari Road", expected="Garden Centre 4471")
    assert "4471" not in scans.accepted[0].case.expected
    covered = scans.cover([[*scans.suggested[0], Box(area=areas[0], reads="Garden Centre", answer="change")]])
    assert covered.problems == [None]
    assert covered.outcomes[0].case.expected.startswith(covered.written[0][-1])
    assert "Garden" not in covered.written[0][-1]


def test_a_boxed_term_that_stands_elsewhere_with_no_box_is_warned_of():
    scans, areas = read_as("blue heron", "paid by blue heron")
    once, twice = ([[Box(area=area, reads="blue heron") for area in areas[:count]]] for count in (1, 2))
    (warning,) = scans.warnings(0, once, scans.cover(once))
    assert "“blue heron”, which can still be read" in warning
    assert list(scans.warnings(0, twice, scans.cover(twice))) == []


@pytest.mark.parametrize(
    ("read", "boxes", "warning"),
    [
        ("48.20", [Box(area=NAME)], "Box 1 hides the expected “48.20”"),
        ("48.20", [Box(area=NAME, reads="Quillfeather")], "Box 1 hides the expected “48.20”"),
        ("", [Box(area=NAME)], "OCR did not find the expected “48.20”. Is it under box 1?"),
        ("9B.1", [Box(area=NAME, reads="9B.1")], "OCR did not find the expected “48.20”"),
        ("", [Box(area=NAME, reads="Quill"), Box(area=Area(90, 30, 300, 80), reads="Zab")], "Boxes 1 and 2 overlap"),
        ("48.20", [Box(area=NAME, reads="48.20", answer="keep"), Box(area=Area(20, 80, 620, 150))], ""),
    ],
)
def test_boxes_that_hide_an_answer_or_each_other_are_warned_of(read, boxes, warning):
    text = PageText(read, [NAME] * len(read))
    scans = scans_of(attached(slip("Total")), lambda picture: text, expected={"total": "48.20"})
    warnings = list(scans.warnings(0, [boxes], scans.cover([boxes])))
    assert [it[: len(warning)] for it in warnings] == [warning] * bool(warning)


def test_nothing_under_a_box_shows_through_and_nothing_outside_it_changes():
    secret, other = slip("Sara Karimi", "Net pay"), slip("Omid Rahimi", "Net pay")
    first, second = (burn(Picture.of(image, "PNG"), [(NAME, "Jane Doe")]).image() for image in (secret, other))
    assert ImageChops.difference(first, second).getbbox() is None
    ImageDraw.Draw(difference := ImageChops.difference(first, secret)).rectangle(NAME, "black")
    assert difference.getbbox() is None


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_metadata_is_stripped_and_the_page_turned_upright(format):
    exif = Image.Exif()
    exif.update({0x013B: "Photographer Quillfeather", 0x0112: 6})
    original = attached(slip("text"), format, exif=exif, comment=b"Quillfeather")
    (sealed,) = scans_of(original).finish([[]])[0].case.attachments
    assert b"Quillfeather" in original.data
    assert b"Quillfeather" not in sealed.data
    assert Image.open(io.BytesIO(sealed.data)).size == (260, 700)


def test_a_scanned_pdf_is_rebuilt_from_its_reviewed_pages_alone():
    pages = {"save_all": True, "append_images": [slip("second")], "resolution": 200}
    scans = scans_of(attached(slip("first"), "PDF", author="Quillfeather", **pages))
    (sealed,) = scans.finish([[], [Box(area=Area(-5, -5, 9999, 9999))]])[0].case.attachments
    assert not any(pypdfium2.PdfDocument(sealed.data).get_metadata_dict().values())
    assert [picture.image().getpixel((650, 200)) for picture in pictures_of(sealed, "")] == [(255,) * 3, (0,) * 3]


def test_a_scan_with_too_many_pages_or_none_is_refused():
    dot = Image.new("RGB", (9, 9))
    with pytest.raises(BadInput, match="limit of 50 pages"):
        scans_of(attached(dot, "PDF", save_all=True, append_images=[dot] * MAX_PAGES))
    with pytest.raises(BadInput, match="cannot be opened"):
        scans_of(Attachment(name="a.png", media_type="image/png", data=b"not a picture"))
