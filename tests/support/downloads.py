"""Invented articles, laid out as each news database lays out its downloads."""

import io
import textwrap
import zipfile
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape


@dataclass(frozen=True)
class Story:
    number: int
    day: date
    title: str
    source: str
    section: str
    byline: str
    paragraphs: tuple[str, ...]

    @property
    def text(self):
        return "\n\n".join(self.paragraphs)

    @property
    def accession(self):
        return f"COURIER0{self.day:%Y%m%d}e{self.number:08}"


def stories(count=3, first=0):
    return [
        Story(
            n,
            date(2019, 3, 14) + timedelta(n % 900),
            f"Ferry {n} sails again as Café Noir & the pier reopen",
            "The Harbour Courier",
            "News",
            "Ann Writer",
            (
                f"The island ferry sailed for the {n}th time on Tuesday, after the harbour was "
                "dredged and the sea wall’s repairs were found to cost < £2m in all.",
                "UPDATE: the committee met again, and heard that nothing had changed.",
                "IN THE town, Location: unknown was all that the notice said.",
                "Copyright law was not discussed in 2019, the chairman said.",
            ),
        )
        for n in range(first, first + count)
    ]


def _nexis_blocks(story, number, total):
    day = f"{story.day:%B} {story.day.day}, {story.day:%Y %A}"
    return [
        f"{number} of {total} DOCUMENTS",
        story.source,
        f"{day}\nFinal Edition",
        story.title,
        f"BYLINE: By {story.byline}",
        f"SECTION: {story.section}; Pg. 4",
        "LENGTH: 64 words",
        *story.paragraphs,
        "LOAD-DATE: June 1, 2021",
        "LANGUAGE: ENGLISH",
        "GRAPHIC: A picture of a pier",
        "A second picture",
        "Copyright 2019 Courier Ltd\nAll Rights Reserved",
    ]


def _nexis_cover(items):
    return (
        f"Download Request: Selected Items: 1-{len(items)}\nTime Of Request: June 03, 2021  "
        "09:00:00\n\nSend To:\nUNIVERSITY LIBRARY\n\nTerms: (harbour)"
    )


def nexis_txt(items):
    parts = [_nexis_cover(items)]
    for number, story in enumerate(items, 1):
        blocks = _nexis_blocks(story, number, len(items) + 40)
        for at, block in enumerate(blocks):
            if at < 3 or at == len(blocks) - 1:
                parts.append("\n".join(line.center(80).rstrip() for line in block.split("\n")))
            else:
                parts.append(
                    textwrap.fill(block, 80, break_on_hyphens=False, break_long_words=False)
                )
    return ("\ufeff" + "\n\n".join(parts) + "\n").replace("\n", "\r\n").encode()


def nexis_html(items):
    blocks = [_nexis_cover(items)]
    for number, story in enumerate(items, 1):
        blocks += _nexis_blocks(story, number, len(items))
    divs = (
        '<BR><DIV CLASS="c5"><P CLASS="c6"><SPAN CLASS="c2">'
        + escape(block).replace("\n", "<BR>").replace(": ", ": </SPAN><SPAN>")
        + "</SPAN></P>\n</DIV>\n<!-- Hide XML section from browser\n<DOCFULL> -->\n"
        for block in blocks
    )
    head = "<HTML><HEAD><STYLE><!-- .c0 { text-align: center; } --></STYLE></HEAD><BODY>"
    return f"{head}{''.join(divs)}</BODY></HTML>".encode()


def nexis_uni_cover(items):
    lines = [
        "Date and Time: Friday, 5 July 2021 09:31:00",
        "Job Number: 1",
        f"Documents ({len(items)})",
    ]
    for number, story in enumerate(items, 1):
        lines += [f"{number}. {story.title}", "Client/Matter: -None-", "Search Terms: harbour"]
        lines += ["Narrowed by:", "News", "Timeline: Jan 01, 2019 to Dec 31, 2021"]
    return lines


def nexis_uni_lines(items, cover=True):
    lines = nexis_uni_cover(items) if cover else []
    for story in items:
        lines += [
            *("", story.title, story.source),
            f"{story.day:%B} {story.day.day}, {story.day:%Y %A} 9:20 AM GMT",
            "\nCopyright 2019 Courier Ltd All Rights Reserved",
            *(f"Section:\u00a0{story.section}; Pg. 4", "Length:\u00a064 words"),
            *(f"Byline:\u00a0{story.byline}", "Body", "", *story.paragraphs),
            *("Graphic", "A picture of a pier", "Classification", "Language:\u00a0ENGLISH"),
            *("Subject:\u00a0FERRIES (90%); PORTS (78%)", "\nLoad-Date:\u00a0June 1, 2021"),
            "\nEnd of Document",
        ]
    return lines


def docx(paragraphs):
    from docx import Document

    document = Document()
    last = document.add_paragraph()
    for paragraph in paragraphs:
        last.insert_paragraph_before(paragraph)
    document.save(content := io.BytesIO())
    return content.getvalue()


def nexis_uni_docx(items):
    return docx(nexis_uni_lines(items))


def _factiva_codes(story):
    return {
        "SE": [story.section],
        "HD": [story.title],
        "BY": [f"By {story.byline}"],
        "WC": ["64 words"],
        "PD": [f"{story.day.day} {story.day:%B %Y}"],
        "ET": ["15:32"],
        "SN": [story.source],
        "SC": ["COURIER"],
        "LA": ["English"],
        "CY": ["Courier Ltd 2019."],
        "LP": story.paragraphs[:1],
        "TD": story.paragraphs[1:],
        "NS": ["gtrans : Transport | gcat : General News"],
        "AN": [f"Document {story.accession}"],
    }


def _factiva_page(articles):
    return (
        "<!DOCTYPE html><html><head><title>Factiva</title></head><body><h1>Factiva</h1>"
        f"<div>Dow Jones</div>{''.join(articles)}<div>&copy; 2021 Factiva, Inc.</div></body></html>"
    ).encode()


def _html_paragraphs(paragraphs):
    return "".join(
        f'<p class="articleParagraph enarticleParagraph">{escape(p)}</p>\n' for p in paragraphs
    )


def factiva_coded_html(items):
    def row(code, values):
        cell = _html_paragraphs(values) if code in ("LP", "TD") else escape(values[0])
        return f'<tr><td class="index"><b>{code}</b>&nbsp;</td><td>{cell}</td></tr>'

    rows = ("".join(row(*pair) for pair in _factiva_codes(story).items()) for story in items)
    return _factiva_page(f'<div class="article enArticle"><table>{r}</table></div>' for r in rows)


_PLAIN_CODES = ("WC", "PD", "ET", "SN", "SC", "LA", "CY")


def factiva_plain_html(items):
    return _factiva_page(
        f'<div class="article enArticle"><div>{escape(story.section)}</div><div id="hd">'
        f"<span class='enHeadline'>{escape(story.title)}</span></div>"
        f'<div class="author">By {escape(story.byline)}</div>'
        + "".join(f"<div>{escape(_factiva_codes(story)[code][0])}</div>" for code in _PLAIN_CODES)
        + f"{_html_paragraphs(story.paragraphs)}<p>Document {story.accession}</p></div>"
        for story in items
    )


def rtf_escaped(text):
    text = text.replace("\\", "\\\\").replace("{", "\\{").replace("}", "\\}")
    if text.isascii():
        return text
    return "".join(c if c.isascii() else f"\\u{ord(c) - 65536 * (ord(c) > 32767)}?" for c in text)


def rtf(body):
    fonts = r"{\fonttbl{\f0\fswiss\fcharset0 Arial;}}"
    footer = r"{\footer Page 1 of 9 \'a9 2021 Factiva, Inc. All rights reserved.\par}"
    picture = r"{\pict\pngblip\picw10\pich10 " + "89504e47" * 100 + "}"
    return rf"{{\rtf1\ansi\ansicpg1252\uc1{fonts}{footer}{picture}{body}}}".encode()


def factiva_plain_rtf(items):
    parts = []
    for story in items:
        codes = _factiva_codes(story)
        lines = [*codes["BY"], *(codes[code][0] for code in _PLAIN_CODES), *story.paragraphs]
        parts += [rtf_escaped(story.section), rf"{{\b {rtf_escaped(story.title)}}}"]
        parts += [*map(rtf_escaped, lines), codes["AN"][0] + r"\page"]
    return rtf("".join(f"\\pard\\f0\\fs20 {part}\\par\n" for part in parts))


def factiva_coded_rtf(items):
    return rtf(
        "".join(
            rf"\trowd\cellx900\cellx9000\intbl{{\b {code}}}\cell "
            + "\\par\n".join(map(rtf_escaped, values))
            + "\\cell\\row\n"
            for story in items
            for code, values in _factiva_codes(story).items()
        )
    )


def factiva_xml(items):
    def paragraphs(texts):
        return "".join(f"<paragraph>{escape(text)}</paragraph>\n" for text in texts)

    articles = (
        f"<ppsarticle><article><accessionNo>{story.accession}</accessionNo>"
        f"<byline>By {escape(story.byline)}</byline><copyright>(c) 2019 Courier</copyright>"
        f"<headline>{paragraphs([story.title])}</headline>"
        f"<leadParagraph>{paragraphs(story.paragraphs[:1])}</leadParagraph>"
        f"<publicationDate><date>{story.day}</date></publicationDate>"
        f"<sectionName>{escape(story.section)}</sectionName>"
        f"<sourceName>{escape(story.source)}</sourceName>"
        f"<tailParagraphs>{paragraphs(story.paragraphs[1:])}</tailParagraphs></article></ppsarticle>"
        for story in items
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?><PPSResponse><ppsArticleResponse xmlns="urn:pps">'
        f'<ppsarticleResultSet count="{len(items)}">{"".join(articles)}</ppsarticleResultSet>'
        "</ppsArticleResponse></PPSResponse>"
    ).encode()


def proquest_txt(items, proxy="proxy.library.example"):
    parts = []
    for number, story in enumerate(items, 1):
        link = f"https://{proxy}/login?url=https://db.example/docview/{story.number}?accountid=7"
        body = "\n".join([*story.paragraphs, "CAPTION: A pier", f"CREDIT: {story.byline}"])
        parts += [
            *("_" * 60, f"Document {number} of {len(items)}", story.title, link),
            *("Abstract: None available.", f"Links: {link}", f"Full text: {body}"),
            *("Subject: Ferries; Ports", f"Title: {story.title}"),
            f"Publication title: {story.source}; Portsea",
            f"Publication date: {story.day:%b} {story.day.day}, {story.day.year}",
            *(f"Section: {story.section}", f"ProQuest document ID: {1000 + story.number}"),
            *(f"Document URL: {link}", "Copyright: Copyright 2019 Courier Ltd"),
        ]
    parts += ["_" * 60, "Contact us at: the desk\nDatabase copyright © 2021 ProQuest LLC."]
    return "\n\n".join(parts).replace("\n", "\r\n").encode()


LAYOUTS = {
    "nexis.TXT": nexis_txt,
    "nexis.HTML": nexis_html,
    "nexis-uni.DOCX": nexis_uni_docx,
    "factiva-coded.html": factiva_coded_html,
    "factiva-plain.html": factiva_plain_html,
    "factiva-coded.rtf": factiva_coded_rtf,
    "factiva-plain.rtf": factiva_plain_rtf,
    "factiva.xml": factiva_xml,
    "proquest.txt": proquest_txt,
}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def pdf(lines):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def named(**values):
        return DictionaryObject(
            {
                NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
                for k, v in values.items()
            }
        )

    writer, stream = PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(600, 800)
    font = named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    page[NameObject("/Resources")] = named(Font=named(F1=font))
    shown = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in lines)
    stream.set_data(f"BT /F1 9 Tf 12 TL 20 780 Td {shown}ET".encode())
    page.replace_contents(stream)
    writer.write(content := io.BytesIO())
    return content.getvalue()
