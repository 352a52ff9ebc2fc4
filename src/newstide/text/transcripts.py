"""Remove a transcript's sound cues, such as "(Applause)", but keep spoken asides in brackets."""

import polars as pl

_SOUND = (
    "applause|applau(?:ds|ding)|laugh(?:ter|s|ing)?|chuckl(?:es?|ing)|giggl(?:es?|ing)|music|"
    "cheer(?:s|ing)?|clap(?:s|ping)?|boo(?:s|ing)|sing(?:s|ing)|hum(?:s|ming)|chant(?:s|ing)|"
    "whistl(?:es?|ing)|beatbox(?:ing)?|sigh(?:s|ing)?|gasp(?:s|ing)?|cough(?:s|ing)?|sobs|sobbing|"
    "cries|crying|scream(?:s|ing)?|shout(?:s|ing)|groans|murmur(?:s|ing)|mumbl(?:es|ing)|"
    "inhales|exhales|clears throat|bl?eep(?:s|ing)?|buzz(?:er|ing)|click(?:s|ing)|ringing|"
    "rings|barking|honk(?:s|ing)?|drum(?:s|ming| ?roll)|guitar|piano|sounds?|noises?|silence|"
    "pauses?|video|audio|recording|voice-?over|cross-?talk|inaudible|unintelligible|"
    "indistinct|unclear|standing ovation|commercial break"
)
_DETAIL = (
    "and|audience|crowd|baby|children|dog|phone|bell|loud|light|soft|more|sustained|scattered|"
    "background|begins?|starts?|plays|playing|continues?|ends?|stops?|fades?|clip|tape|along"
)
_GAP = "[ ,/&]+"
_CUES = [
    # Nothing but sounds, and words that say whose or when: (Audience laughter), [MUSIC ENDS]
    rf"(?i:(?:(?:{_DETAIL}){_GAP})*(?:{_SOUND})(?:{_GAP}(?:{_SOUND}|{_DETAIL}))*)",
    r"[A-Z][a-z]{2,} (?:music|sounds?|noises?)(?: (?:starts?|ends?))?",  # (Marimba sounds)
    r"(?:Music|Sings|Singing):? (?:\"|“)[^()\[\]\n]*",  # (Music: "Moon River")
    r"(?:Speaking|Speaks|Singing|Sings) in [A-Z][a-z]+",
]
CUE = rf"[(\[] ?(?:{'|'.join(_CUES)})[.!]? ?[)\]]"


def without_cues(text: pl.Expr) -> pl.Expr:
    """Replace each cue with a space. Text that has no brackets costs almost nothing."""
    return text.str.replace_all(CUE, " ")
