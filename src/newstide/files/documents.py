"""The text of Word, RTF, PDF and HTML files, with a blank line between paragraphs, and XML."""

import io
import logging
import re
import time
import zipfile
from typing import Any

import polars as pl

from newstide.decoding import detect_encoding
from newstide.errors import NewstideError
from newstide.extraction.tags import BLOCK_TAGS, HIDDEN_MARKUP, without_entities
from newstide.files.packed import read_member

MAX_XML_NODES = 6_000_000  # tags and attributes
MAX_PDF_PAGE_BYTES = 4 * 2**20  # of drawing instructions
MAX_PDF_SECONDS = 120
BOLD = "\ue000"  # marks where bold type begins, in the text of an RTF file

_RTF_PICTURE = re.compile(r"(\\pict\b(?:[^{}]|\{[^{}]*\}){0,400}?[\s}])[0-9a-fA-F\s]{200,}+")
_RTF_PLAIN_RUN = re.compile(r" [^\\{};\r\n]{2}([^\\{};\r\n]{12,})")


def check_xml_size(data: bytes, name: object) -> None:
    if data.count(b"<") + data.count(b"=") > MAX_XML_NODES:
        raise NewstideError(
            f"{name} has more than the limit of {MAX_XML_NODES:,} XML tags and attributes. "
            "Download it in smaller parts."
        )
    if b"<!ENTITY" in data:
        raise NewstideError(f"{name} defines XML entities, which newstide does not expand.")


def xml_root(text: str, name: object) -> Any:
    from lxml import etree

    data = re.sub(r"^\s*<\?xml[^>]*>", "", text).encode()  # it names the encoding that it had
    check_xml_size(data, name)
    try:
        return etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise NewstideError(f"{name} is not whole XML: {error.msg}. Download it again.") from None


def docx_text(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: object) -> str:
    """Only the main part is read. Nexis adds four headers and footers for each article."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import qn
    from lxml import etree

    data = read_member(archive, member, name)
    check_xml_size(data.replace(b"\0", b""), name)
    try:
        root = parse_xml(data)
    except etree.XMLSyntaxError as error:
        raise NewstideError(f"{name} is damaged: {error.msg}. Download it again.") from None
    # A fallback repeats a text box for older programs, and w:tabs holds no text but tab stops.
    etree.strip_elements(root, "{*}Fallback", qn("w:tabs"), qn("w:moveFrom"))
    marks = {"w:p": "\n\n", "w:br": "\n", "w:cr": "\n", "w:tab": " ", "w:noBreakHyphen": "-"}
    marks = {qn(tag): mark for tag, mark in marks.items()}
    return "".join(
        [marks.get(node.tag) or node.text or "" for node in root.iter(qn("w:t"), *marks)]
    )


def rtf_text(data: bytes, name: object) -> str:
    from striprtf.striprtf import rtf_to_text

    source = data.decode("cp1252" if b"\\bin" in data else detect_encoding(data), "replace")
    braces = re.sub(r"\\[\\{}]", "", source)
    if braces.count("{") > braces.count("}") and "\\bin" not in source:
        raise NewstideError(f"{name} is cut short: its RTF does not end. Download it again.")
    source = _RTF_PICTURE.sub(r"\1", source)
    source = source.replace("\\fldinst{", "\\fldinst {")  # or each link's address joins the text
    source = re.sub(r"\\(?<!\\\\)b1?(?![a-z\d]) ?", rf"\\b {BOLD}", source)
    # striprtf takes a step of Python for each character, so plain runs go round it.
    runs: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        runs.append(found[1])
        return f"{found[0][:3]}\ue001{len(runs) - 1}\ue002"

    try:
        short = source if "\\bin" in source else _RTF_PLAIN_RUN.sub(set_aside, source)
        text: str = rtf_to_text(short, errors="replace")  # type: ignore[no-untyped-call,unused-ignore]
        text = re.sub("\ue001(\\d+)\ue002", lambda found: runs[int(found[1])], text)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise NewstideError(f"{name} is damaged RTF: {error}. Download it again.") from None
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("|\n", "\n").replace("\n", "\n\n")  # a bar ends each cell of a table


def pdf_text(data: bytes, name: object) -> str:
    """A PDF knows lines but no paragraphs, so here a blank line ends a page."""
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    deadline = time.thread_time() + MAX_PDF_SECONDS

    def check_time(*_: object) -> None:
        if time.thread_time() > deadline:
            raise NewstideError(f"{name} takes longer to read than the limit. Split it.")

    pages = []
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise NewstideError(f"{name} needs a password. Save a copy without one.")
        for page in reader.pages:
            check_time()
            contents = page.get_contents()
            if contents is not None and len(contents.get_data()) > MAX_PDF_PAGE_BYTES:
                raise NewstideError(
                    f"{name} has a page past the limit of {MAX_PDF_PAGE_BYTES >> 20} MiB, "
                    "pictures apart. Save its text as a .txt file."
                )
            pages.append(page.extract_text(visitor_operand_before=check_time).strip())
    except NewstideError:
        raise
    except Exception as error:  # pypdf raises errors of any class for a damaged file
        raise NewstideError(f"{name} is not a whole PDF: {error}. Download it again.") from None
    if not any(pages):
        raise NewstideError(f"{name} has pictures but no text. Run text recognition (OCR) on it.")
    return "\n\n".join(pages).encode(errors="replace").decode()


def html_text(html: str) -> str:
    """All the text of a page that a program wrote. An export is past the limits of `extract`."""
    text = (
        pl.Series([html])
        .str.replace_all(HIDDEN_MARKUP, "")
        .str.replace_all(r"[\r\n\t]+", " ")
        .str.replace_all(r"(?i)</?br\b[^<>]*>", "\n")
        .str.replace_all(rf"(?i)</?(?:{BLOCK_TAGS})\b[^<>]*>", "\n\n")
        .str.replace_all(r"<[!/]?[a-zA-Z][^<>]*>", "")
    )
    return without_entities(text.item())
