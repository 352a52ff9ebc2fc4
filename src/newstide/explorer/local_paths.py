"""How to tell a path on someone's computer from ordinary text."""

import re

DOCUMENT_EXTENSION = (
    r"\.(?i:txt|text|md|pdf|docx?|odt|rtf|pages|epub|eml|csv|tsv|xlsx?|ods|jsonl?|xml|parquet|"
    r"sqlite|db|zip|gz|srt|vtt|jpe?g|png|tiff?|mp[34]|wav)\b"
)

# No path on a website starts in one of these ways.
_ONLY_LOCAL = "|".join(
    [
        r"(?i:file|smb|afp):[/\\]+",
        r"[A-Za-z]:(?:\\+|/(?!/))",
        r"\\\\(?=[\w.?$-]+\\)",
        r"(?:~(?:[a-z][\w.-]*)?|\$HOME|%[A-Z]+%)[/\\](?=[\w.])",
        r"/(?:home(?!/\d)|Users|root|tmp|var|mnt|srv|opt|usr|Volumes|scratch|content/drive|"
        r"cygdrive|nfs|afs|gpfs|lustre)/",
    ]
)
_START = "|".join(
    [
        _ONLY_LOCAL,
        r"\.\.?[/\\](?=[\w.])",
        r"/(?:home|media|etc|private|data|work|workspace|net|storage)/",
        rf"/(?=(?:[^\s/]+/)+[^/\n]*?{DOCUMENT_EXTENSION})",
    ]
)
# Names may hold spaces, so a path runs on to a file's extension. Without one it runs to its last
# separator, but not over a sentence to the slash of "24/7" or "and/or".
_TO_EXTENSION = r"(?:[^/\\\n]{0,80}[/\\])*[^/\\\n]{0,120}?\.(?!com|org|net|gov)[A-Za-z]\w{1,6}\b"
_PROSE = r" (?:an?|and|at|by|for|in|is|of|on|or|the|to|w|with|\d+(?=/\d))[ /]"
_TO_SEPARATOR = rf"(?:[^/\\\n]{{0,80}}\\|(?:(?!{_PROSE})[^/\\\n]){{0,80}}/)*\S*"
_BOUNDARY = r"(?<![\w/\\.~%-])"

_ON_A_WEBSITE = rf"[?&][\w-]+=(?!{_ONLY_LOCAL})\.*/"
_PATH = re.compile(rf"({_ON_A_WEBSITE})|{_BOUNDARY}(?:{_START})(?:{_TO_EXTENSION}|{_TO_SEPARATOR})")


def without_local_paths(text: str) -> str:
    return _PATH.sub(lambda found: found[1] or "[local path]", text)


def holds_local_path(value: str) -> bool:
    """Whether a parameter's value holds a path that cannot be one on the website."""
    return bool(re.search(rf"{_BOUNDARY}(?:{_ONLY_LOCAL})", value))
