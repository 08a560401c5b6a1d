"""Small documents for tests to read."""

import io

import openpyxl
from PIL import Image


def picture(kind="PNG", size=(8, 8)):
    data = io.BytesIO()
    Image.new("1" if kind == "PNG" else "RGB", size).save(data, kind)
    return data.getvalue()


def workbook(rows, adjust=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    adjust(book.active)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def pdf(text, trailer=""):
    """One page of text. PDFium rebuilds the missing index."""
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R
/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(stream)}>> stream
{stream}
endstream endobj
trailer <</Root 1 0 R{trailer}>>
%%EOF""".encode()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def tracked(kind, content):
    """`kind` is ins, del, moveFrom or moveTo."""
    return f'<w:{kind} w:author="Example Reviewer">{content if content.startswith("<") else run(content)}</w:{kind}>'


def commented(key, content):
    start, end = (f'<w:commentRange{edge} w:id="{key}"/>' for edge in ("Start", "End"))
    return f'{start}{content}{end}<w:r><w:commentReference w:id="{key}"/></w:r>'


def paragraph(*parts, mark=None):
    properties = f"<w:pPr><w:rPr><w:{mark}/></w:rPr></w:pPr>" if mark else ""
    return f"<w:p>{properties}{''.join(part if part.startswith('<') else run(part) for part in parts)}</w:p>"
