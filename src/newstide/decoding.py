"""Turn the bytes of any text file into text."""

import codecs
from typing import NamedTuple

from newstide.errors import NewstideError

# These spell other scripts in plain ASCII, so they would claim an ASCII file that has an escape.
_SEVEN_BIT = ["utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"]
_SCANT_EVIDENCE = 0.05
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r"))


class Decoded(NamedTuple):
    text: str
    encoding: str  # Python's name for it; "utf-8" for ASCII too


def decode(
    data: bytes,
    name: object,
    encoding: str | None = None,
    *,
    has_option: bool = False,
    errors: str = "strict",
) -> Decoded:
    """`name` is the file's, for messages. `has_option` says whether the command has --encoding."""
    advice = 'Save it in the UTF-8 encoding ("CSV UTF-8" in Excel).'
    if has_option:
        advice += " Or name its encoding, as in --encoding cp1252 or --encoding utf-16."
    try:
        used = codecs.lookup(encoding or detect_encoding(data)).name
        return Decoded(data.decode(used, errors).removeprefix("\ufeff"), used.removesuffix("-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NewstideError(f"{name}, line {line}, is not {error.encoding}. {advice}") from None
    except (LookupError, UnicodeError):
        raise NewstideError(f"There is no text encoding {encoding!r}. {advice}") from None


def detect_encoding(data: bytes) -> str:
    """Bytes that look like no text count as UTF-8, and so does UTF-8 that is damaged in places."""
    if _is_plain_utf8(data):
        return "utf-8"
    import chardet  # which is slow to import

    ranked = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        compat_names=False,
        prefer_superset=False,
        exclude_encodings=_SEVEN_BIT,
    )
    best, confidence = ranked[0]["encoding"] or "utf-8", ranked[0]["confidence"]
    if best.startswith("utf"):
        return best
    if _is_mostly_utf8(data):
        return "utf-8"
    # One "£" fits many code pages about equally, and Excel's Western one is the likeliest.
    rivals = [guess["encoding"] for guess in ranked if guess["confidence"] > confidence / 2]
    return "cp1252" if confidence < _SCANT_EVIDENCE and "cp1252" in rivals else best


def _is_plain_utf8(data: bytes) -> bool:
    """UTF-16 can be valid UTF-8 too, but then it has control bytes."""
    if data.startswith(codecs.BOM_UTF8) or len(data.translate(None, _CONTROLS)) < len(data):
        return False
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _is_mostly_utf8(data: bytes) -> bool:
    """Reading such a file as a code page would garble every accent for the sake of a few bytes."""
    if data.isascii():
        return True
    text = data.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) > 4 * text.count("\ufffd")
