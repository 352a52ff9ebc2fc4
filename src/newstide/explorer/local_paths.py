"""How to tell a path on someone's computer from ordinary text."""

import re

_ROOTS = (
    "home|Users|root|tmp|var|mnt|media|srv|opt|usr|etc|private|Volumes|data|scratch|work|"
    "workspace|content/drive|cygdrive|nfs|net|afs|gpfs|lustre|storage"
)
_START = "|".join(
    [
        r"(?i:file|smb|afp):[/\\]+",
        r"[A-Za-z]:(?:\\+|/(?!/))",
        r"\\\\(?=[\w.?$-]+\\)",
        r"(?:~(?:[a-z][\w.-]*)?|\.\.?|\$HOME|%[A-Z]+%)[/\\](?=[\w.])",
        rf"/(?:{_ROOTS})/",
        r"/(?=(?:[^\s/]+/)+[^/\n]*?\.(?i:txt|md|pdf|docx?|rtf|csv|tsv|xlsx?|jsonl?|xml|parquet)\b)",
    ]
)
# Names may hold spaces, so a path runs to its last separator, and on to an extension if it has one.
_REST = r"(?:[^/\\\n]{0,80}[/\\])*(?:[^/\\\n]{0,120}?\.[A-Za-z]\w{1,6}\b|\S*)"

LOCAL_PATH = re.compile(rf"(?<![\w/\\.~%-])(?:{_START}){_REST}")
