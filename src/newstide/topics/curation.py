"""A person's edits to the topics, as rows of topics.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from newstide.errors import NewstideError
from newstide.topics.terms import split_terms

KINDS = ("general", "person")

Value = str | bool | int | None
_UNEDITED: dict[str, Value] = {"name": "", "keep": True, "kind": "", "merge_into": None}


@dataclass(frozen=True)
class Entry:
    """`name` and `kind` are a person's own when they differ from `auto_name` and `auto_kind`."""

    topic: int | None
    name: str
    keep: bool = True
    kind: str = "general"
    merge_into: int | None = None
    terms: str = ""
    suggestion: str = ""
    auto_name: str = ""
    auto_kind: str = ""
    own_columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def own_name(self) -> str | None:
        return self.name if self.name not in ("", self.auto_name) else None

    @property
    def own_kind(self) -> str | None:
        return self.kind if self.kind not in ("", self.auto_kind) else None

    @property
    def is_junk(self) -> bool:
        """Whether the model advises dropping it, and nobody has named it."""
        return self.suggestion.startswith("drop:") and not self.own_name

    @cached_property
    def cells(self) -> dict[str, Value]:
        """The cells that a person can edit. An automatic name or kind counts as empty."""
        return {
            "name": self.own_name or "",
            "keep": self.keep,
            "kind": self.own_kind or "",
            "merge_into": self.merge_into,
            **{column: text for column, text in self.own_columns.items() if text},
        }

    @cached_property
    def edits(self) -> dict[str, Value]:
        """The cells that a person has edited."""
        return {name: cell for name, cell in self.cells.items() if cell != _UNEDITED.get(name, "")}

    @property
    def edited(self) -> bool:
        return bool(self.edits)

    @property
    def unedited(self) -> "Entry":
        return replace(self.with_cells(_UNEDITED), own_columns={})

    def with_cells(self, cells: Mapping[str, Value]) -> "Entry":
        """Return this entry with some of its `cells` changed."""
        fixed: dict[str, Any] = {name: cell for name, cell in cells.items() if name in _UNEDITED}
        own = {name: str(cell) for name, cell in cells.items() if name not in _UNEDITED}
        entry = replace(self, **fixed, own_columns={**self.own_columns, **own})
        return replace(entry, name=entry.name or self.auto_name, kind=entry.kind or self.auto_kind)

    def onto(self, topic: "Entry") -> "Entry":
        """Return a model's topic with this entry's edits on it."""
        own = replace(
            self,
            auto_name=self.auto_name or topic.auto_name,
            auto_kind=self.auto_kind or topic.auto_kind,
        )
        return replace(
            topic,
            name=own.own_name or topic.name,
            kind=own.own_kind or topic.kind,
            # A person's entry stays theirs, even while the model happens to agree with it.
            auto_name=own.auto_name if own.own_name == topic.name else topic.auto_name,
            auto_kind=own.auto_kind if own.own_kind == topic.kind else topic.auto_kind,
            keep=self.keep,
            merge_into=self.merge_into,
            own_columns=self.own_columns,
        )


def reconcile(
    topics: Sequence[Entry], entries: Sequence[Entry], unmatched: Sequence[Entry]
) -> tuple[list[Entry], list[Entry]]:
    """Return the model's `topics` with a person's edits on them, and the edits that fit no topic.

    An entry finds its topic by id. One without an id, as in a template, finds it by its terms.
    """
    automatic = {topic.topic: topic for topic in topics}
    result = dict(automatic)
    left = []
    for entry in (*entries, *unmatched):
        topic = automatic.get(entry.topic)
        if topic and same_subject(entry, topic) and not result[entry.topic].edited:
            result[entry.topic] = entry.onto(topic)
        elif entry.edited and not (topic and entry.onto(topic).cells == result[entry.topic].cells):
            left.append(entry)
    foreign = [entry for entry in left if entry.topic is None]
    free = [topic for topic in result.values() if not topic.edited]
    for entry, topic in _pair_by_terms(foreign, free):
        result[topic.topic] = replace(entry, merge_into=None).onto(topic)
        left.remove(entry)
    return list(result.values()), [e for at, e in enumerate(left) if e not in left[:at]]


def same_subject(entry: Entry, other: Entry) -> bool:
    """Say whether two rows with one id can be about one topic, as rows of two studies are not."""
    if entry.terms == other.terms:
        return True
    terms, others = set(split_terms(entry.terms)), set(split_terms(other.terms))
    return len(terms) < 3 or not others or not terms.isdisjoint(others)


def same_edits(left: Sequence[Entry], right: Sequence[Entry]) -> bool:
    """Say whether two lists hold the same edits to the same topics, in any order."""
    first, second = (
        {(entry.topic, entry.terms, frozenset(entry.cells.items())) for entry in side}
        for side in (left, right)
    )
    return first == second


def attach(
    entries: Sequence[Entry], unmatched: Sequence[Entry], lost: Entry, topic: int
) -> tuple[list[Entry], list[Entry]]:
    """Give a topic the edits of one that is gone, and the merges that pointed to that one.

    Any edits of its own that these replace become a lost name in turn.
    """
    is_gone = lost.topic is not None and all(entry.topic != lost.topic for entry in entries)

    def redirected(entry: Entry) -> Entry:
        target = topic if is_gone and entry.merge_into == lost.topic else entry.merge_into
        return replace(entry, merge_into=None if target == entry.topic else target)

    edited = [entry.with_cells(lost.edits) if entry.topic == topic else entry for entry in entries]
    own = next(entry for entry in entries if entry.topic == topic)
    replaced = {
        name: cell for name, cell in own.edits.items() if lost.edits.get(name, cell) != cell
    }
    displaced = [own.unedited.with_cells(replaced)] if replaced else []
    return list(map(redirected, edited)), list(map(redirected, (*unmatched, *displaced)))


def _pair_by_terms(entries: list[Entry], topics: list[Entry]) -> list[tuple[Entry, Entry]]:
    if not (entries and topics):
        return []
    from newstide.topics.matching import GOOD_TERM_MATCH, pair, term_similarity

    cosines = term_similarity(*([split_terms(e.terms) for e in side] for side in (entries, topics)))
    return [(entries[i], topics[j]) for i, j in zip(*pair(cosines, GOOD_TERM_MATCH), strict=True)]


def merge_targets(entries: Sequence[Entry]) -> list[int]:
    """Return, for each entry, the position of the one that it is merged into, or else its own."""
    position = {entry.topic: at for at, entry in enumerate(entries)}
    targets = []
    for at in range(len(entries)):
        path = [at]
        # A merge into a topic that is gone has no effect until that topic is back.
        while (following := position.get(entries[path[-1]].merge_into, path[-1])) != path[-1]:
            if following in path:
                circle = " -> ".join(str(entries[step].topic) for step in [*path, following])
                raise NewstideError(
                    f"topics.csv merges topics in a circle: {circle}. Clear one `merge_into`."
                )
            path.append(following)
        targets.append(path[-1])
    return targets
