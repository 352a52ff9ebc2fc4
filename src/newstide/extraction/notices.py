"""Tell that a text was cut short, and take off the notice that says so."""

import re
from typing import NamedTuple

import polars as pl

# Sizes are in characters. A longer text that ends in an offer or in dots is taken to be whole.
TEASER_SIZE, TRAILING_OFF_SIZE = 2500, 1000
_NOTICE_SIZE = 350
OFFER_SIZE = 1500  # of a text whose last words may be an offer in any wording

_DOTS = r"(?:…|\.\.\.|\. \. \.)"
_UNITS = r"(?:chars?|characters?|symbols?)"
# An API's count of what it left out. Polars reads several of these patterns too.
_COUNT_OF_THE_REST = re.compile(
    rf"(?i)(?:{_DOTS}\s*[\[(][^\[\]()]{{0,20}}\+\s*\d[^\[\]()]{{0,30}}[\])]|"
    rf"{_DOTS}\s*[\[(]\s*\d[\d,. ]{{2,}}\d? [^\W\d][^\[\]()\d]{{2,25}}[\])]|"
    rf"{_DOTS}?\s*[\[(]\s*(?:\+\s*\d[\d,.]* ?(?:{_UNITS}|words)|\d[\d,.]* (?:more \w+|{_UNITS})|"
    r"(?:\w+ )?truncated[^\[\]()]{0,30})\s*[\])])\s*$"
)
_READ_MORE = (
    r"(?:(?:click (?:here )?to )?(?:read|see|view|show) (?:more|on|(?:the )?(?:full|whole|entire|"
    r"complete|rest of the) (?:story|article|post|text)|the rest)|(?:continue|keep) reading|"
    r"full (?:story|article)|weiterlesen|mehr lesen|lire la suite|leer más|seguir leyendo|"
    r"sigue leyendo|leia mais|continua a leggere|leggi tutto|lees (?:meer|verder)|læs mere|"
    r"les mer|läs mer|lue lisää|czytaj (?:dalej|więcej)|читать (?:далее|полностью))"
)
_SURE_ENDING = re.compile(
    rf"[\[(]\s*{_DOTS}\s*[\])]\s*(?:The post .{{0,250}} appeared first on .{{0,80}}|"
    rf"{_READ_MORE}.{{0,120}})?$|"
    rf"{_DOTS}\s*(?:\(?{_READ_MORE}.{{0,120}}|\[[^\[\]]{{2,40}}\]|[^.!?]{{0,40}}[»→›>])$",
    re.IGNORECASE,
)
_LINK_TO_THE_REST = re.compile(
    rf"(?<=[.!?\n])\s*[\[(]?{_READ_MORE}(?: (?:here|at|on) ?\S*(?: \S+){{0,3}})?\W*$", re.IGNORECASE
)
# Dots, then at most a label of a few words, or a line of its own.
_TRAILS_OFF = re.compile(rf"{_DOTS}(?:\s*[A-Z][^\s.!?]*(?: [^\s.!?]+){{0,5}}|\s*\n.{{0,200}})?$")
# A notice offers access, and speaks of reading on. Both lists hold stems in many languages.
_ACCESS = re.compile(
    r"subscri|\b(?:log|sign)(?:ged|ed)?[ -]?(?:in|up)\b|\bregist|\bmember|\bpremium\b|paywall|"
    r"\b(?:free|an|your) account|\btrial\b|\bunlock|\bpaid\b|\bpaying\b|\bupgrade|\bjoin\b|"
    r"\bpurchase|\bbuy\b|\bday pass|supporter|\bpatron|\baccess\b|"
    r"\d\S{0,4} ?(?:/|a |per )(?:mo|week)|"
    r"\babo\b|abonn|anmeld|einlogg|\w\+(?:\W|$)|\bplus\b|connectez|suscr|inicia sesión|assin[ae]|"
    r"abbona|accedi|inlog|log[g]?a? inn?d?\b|prenumer|tilaa|subskryp|předplat|подпис|会员|会員|订阅"
)
_READING_ON = re.compile(
    r"(?:continue|keep|finish|carry on) reading|\bread on\b|"
    r"(?:subscribe|register|upgrade|(?:log|sign) ?(?:in|up))(?: \w+){0,3} to continue\b|"
    r"\b(?:read|see|view|get|access|unlock|want|for) the (?:rest|remainder)\b(?: [^o]|[^ ]|$)|"
    r"\b(?:full|whole|entire|complete|rest of th\w+) (?:story|article|post|text|piece|content)\b|"
    r"\b(?:read|view|access|unlock|finish) this (?:\w+ )?(?:story|article|post|piece|content)|"
    r"\bthis (?:\w+ )?(?:story|article|post|piece|content) is (?:\w+ ){0,3}"
    r"(?:for|to|behind|locked|reserved|exclusive|premium)|\bfree (?:articles|stories)\b|"
    r"\bfor (?:subscribers|members) only\b|"
    r"\b(?:subscriber|member)s?-only (?:story|article|content)|"
    r"only available (?:in|to|for) (?:paid|subscr|member)|"
    r"weiter(?:zu)?lesen|lesen sie (?:\w+ )?weiter|(?:ganzen|vollständigen|diese[nr]) artikel|"
    r"la suite|cet article|reste à lire|(?:seguir|sigue|continuar) le[y]?endo|este artículo|"
    r"continuar? (?:a ler|lendo)|continua(?:re)? a leggere|questo articolo|verder te lezen|"
    r"lees verder|dit artikel|læse? (?:videre|hele|resten)|lese? (?:videre|hele)|läsa? vidare|"
    r"hela artikeln|koko (?:jutun|artikkelin)|czyta\w+ dalej|читать дал|続きを|全文"
)
_PLAIN_NOTICE = re.compile(
    r"already (?:a subscriber|subscribed|a member|have an account)\?|"
    r"(?:reached|hit) your (?:\w+ ){0,3}limit|réservée? aux abonnés|nur für abonnenten|"
    r"exclusivo para (?:suscriptores|assinantes)|riservato agli abbonati|"
    r"(?:kun|bare) for abonnenter"
)
# In any other words, an offer still names a gate, and either the reader or what lies behind it.
_GATE = re.compile(
    r"subscri(?:be|ption)|\b(?:log|sign)(?:ged|ed)?[ -]?(?:in|up)\b|\bunlock\b|\bjoin (?:us|now)|"
    r"(?:^|[.!?] |or |to |please )(?:register|upgrade)\b|\b(?:free|an|your) (?:account|trial)\b|"
    r"\bmembership\b|\b(?:to|for|a|our) (?:\w+ )?members?\b|\b(?:choose|pick) (?:a|your) plan|"
    r"\b(?:paying|paid|premium|registered|free|complimentary) (?:reader|user|article|stor|content)|"
    r"\b(?:day|digital) pass\b|\bexcerpt\b|\babo\b|abonn|suscr[ií]|assin[ae]|abbona|prenumer"
)
_BEHIND_THE_GATE = re.compile(
    r"\b(?:(?:read|see|view|for) (?:more|it|this|everything)|rest|remainder|unlimited|what follows|"
    r"full (?:version|access)|continues?|(?:members|readers|subscribers|users) only|"
    r"require[sd]|reserved|lesen|lire|leer|ler|resto|leggere|lezen|läsa|læse|lese)\b"
)
_TO_THE_READER = re.compile(
    r"(?:^|[.!?:–—] )\W*(?:subscribe|log|sign|register|unlock|upgrade|join|become|create|start|get|"
    r"keep|buy|want|enjoying|sorry|not a|already|jetzt|abonnez|suscríbete|hazte|assine)\b|"
    r"\b(?:you|your|please)\b"
)
# Signs of no paywall: a whole article may end in news of a service, a credit or an appeal.
_NOT_A_PAYWALL = re.compile(
    r"\b(?:will|would|was|were|had|i|events?|tickets?|webinar|call|vote|support|donat\w+|left|"
    r"appear(?:s|ed)(?= as| in the)|follow|updates|alerts|e-?mails?|briefing|app|channel|daily|"
    r"weekly|morning|latest|twitter|facebook|here)\b|@|https?:|www\."
)
_REPORTED = re.compile(r"\b(?:said|says|told|announced|according to|sagte|selon|dijo)\b|^[\"“]")
OTHER_OFFER = re.compile(r"newsletter|podcast|\bcomment|youtube|\binbox\b|like this", re.IGNORECASE)


class Opening(NamedTuple):
    text: str  # what there is of the article
    is_sure: bool  # False if it only trails off, as a whole text may


def is_notice(text: str, loosely: bool = False) -> bool:
    """Whether a paragraph asks the reader to pay or sign in for the rest.

    `loosely` suits only the end of a short text, since a site's footer may say much the same.
    """
    if len(text) > _NOTICE_SIZE:
        return False
    lower = text.lower()
    asks = _PLAIN_NOTICE.search(lower) or (_READING_ON.search(lower) and _ACCESS.search(lower))
    if loosely and not asks and len(text) < 160 and not _NOT_A_PAYWALL.search(lower):
        asks = _GATE.search(lower) and (
            _BEHIND_THE_GATE.search(lower) or _TO_THE_READER.search(lower)
        )
    return bool(asks and not _REPORTED.search(lower) and not OTHER_OFFER.search(lower))


def may_be_cut(texts: pl.Series) -> pl.Series:
    """A quick test that every text with an `opening_of` passes, and few others."""
    ends = texts.str.tail(400).str.to_lowercase()
    signs = (_DOTS, _READ_MORE, _READING_ON.pattern, _PLAIN_NOTICE.pattern, _GATE.pattern)
    # Polars is slow at Unicode's word boundaries. Every one here is beside an ASCII letter.
    has_sign = ends.str.contains("|".join(signs).replace(r"\b", r"(?-u:\b)"))
    is_counted = ends.str.contains(_COUNT_OF_THE_REST.pattern)
    return is_counted | (has_sign & (texts.str.len_chars() <= TEASER_SIZE))


def opening_of(text: str) -> Opening | None:
    """Returns the text without its notice, or None if nothing says that it was cut short."""
    start = max(len(text) - 400, 0)
    if found := _COUNT_OF_THE_REST.search(text, start):
        # A cut by length falls inside a word.
        kept = text[: found.start()].rstrip()
        whole, _, last = kept.rpartition(" ")
        return Opening(f"{whole if last.isalpha() and whole and len(last) < 25 else kept}…", True)
    if len(text) > TEASER_SIZE:
        return None
    if (before := _before_notice(text)) is not None:
        return Opening(before, True)
    is_short = len(text) < TRAILING_OFF_SIZE
    link = _LINK_TO_THE_REST.search(text, start) if is_short else None
    if found := _SURE_ENDING.search(text, start) or link:
        kept = text[: found.start()].rstrip()
        return Opening(kept + "…" * kept[-1:].isalnum(), True)
    if is_short and (found := _TRAILS_OFF.search(text, start)):
        return Opening(f"{text[: found.start()].rstrip()}…", False)
    return None


def _before_notice(text: str) -> str | None:
    tail = max(len(text) - _NOTICE_SIZE, 0)
    above, _, last = text.rpartition("\n")
    if above and len(text) <= OFFER_SIZE and is_notice(last, True) and not is_notice(last):
        return above.rstrip()
    if not (_READING_ON.search(lower := text[tail:].lower()) or _PLAIN_NOTICE.search(lower)):
        return None
    starts = [0, *(found.end() for found in re.finditer(r"\n\s*|(?<=[.!?…\]])\s+", text))]
    sentences = [text[a:b] for a, b in zip(starts, [*starts[1:], len(text)], strict=True)]
    for width in (1, 2):
        for at, start in enumerate(starts):
            if start >= tail and is_notice("".join(sentences[at : at + width]).strip()):
                line = text.rfind("\n", 0, start) + 1
                # A short paragraph is all notice, such as "Like what you see? Join to read on."
                return text[: line if line and start - line < 80 else start].rstrip()
    return None


def repeated_closings(texts: pl.DataFrame) -> pl.Series:
    """Say which texts end in a notice, whatever its words, from `outlet`, `size` and `closing`.

    That is a last paragraph that ends several of an outlet's short texts and none of its long ones.
    """
    size, same = pl.col("size"), ("outlet", "closing")
    is_long = size > TEASER_SIZE
    return texts.select(
        (
            pl.col("closing").str.len_chars().is_between(25, _NOTICE_SIZE)
            & (size.n_unique().over(same) >= 3)
            & (size.max().over(same) < TRAILING_OFF_SIZE + _NOTICE_SIZE)
            & (is_long.sum().over("outlet") >= 2)
        ).fill_null(False)
    ).to_series()


def closing_of(text: pl.Expr) -> pl.Expr:
    """A text's last paragraph, if it has several."""
    return text.str.tail(_NOTICE_SIZE + 1).str.extract(r"\n([^\n]+)$")


def without_closing(text: pl.Expr) -> pl.Expr:
    return text.str.replace(r"\s*\n[^\n]+$", "")
