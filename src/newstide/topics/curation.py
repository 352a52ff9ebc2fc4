"""What a person has said about the topics, as rows of topics.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from newstide.errors import NewstideError
from newstide.topics.terms import split_terms

KINDS = ("general", "person")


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
    def edited(self) -> bool:
        said = self.own_name, self.own_kind, not self.keep, self.merge_into is not None
        return any(said) or any(self.own_columns.values())

    def onto(self, topic: "Entry") -> "Entry":
        """A model's topic, with what the person said in this entry."""
        said = replace(
            self,
            auto_name=self.auto_name or topic.auto_name,
            auto_kind=self.auto_kind or topic.auto_kind,
        )
        return replace(
            topic,
            name=said.own_name or topic.name,
            kind=said.own_kind or topic.kind,
            # A person's entry stays theirs, even while the model happens to agree with it.
            auto_name=said.auto_name if said.own_name == topic.name else topic.auto_name,
            auto_kind=said.auto_kind if said.own_kind == topic.kind else topic.auto_kind,
            keep=self.keep,
            merge_into=self.merge_into,
            own_columns=self.own_columns,
        )


def reconcile(
    topics: Sequence[Entry], entries: Sequence[Entry], unmatched: Sequence[Entry]
) -> tuple[list[Entry], list[Entry]]:
    """The model's `topics` with a person's edits on them, and the edits that fit no topic.

    An entry finds its topic by id. One without an id, as in a template, finds it by its terms.
    """
    automatic = {topic.topic: topic for topic in topics}
    result = dict(automatic)
    left = []
    for entry in (*entries, *unmatched):
        topic = automatic.get(entry.topic)
        if topic and _same_subject(entry, topic) and not result[entry.topic].edited:
            result[entry.topic] = entry.onto(topic)
        elif entry.edited and not (topic and entry.onto(topic) == result[entry.topic]):
            left.append(entry)
    foreign = [entry for entry in left if entry.topic is None]
    free = [topic for topic in result.values() if not topic.edited]
    for entry, topic in _pair_by_terms(foreign, free):
        result[topic.topic] = replace(entry, merge_into=None).onto(topic)
        left.remove(entry)
    return list(result.values()), [e for at, e in enumerate(left) if e not in left[:at]]


def _same_subject(entry: Entry, topic: Entry) -> bool:
    terms = set(split_terms(entry.terms))
    return len(terms) < 3 or not terms.isdisjoint(split_terms(topic.terms))


def _pair_by_terms(entries: list[Entry], topics: list[Entry]) -> list[tuple[Entry, Entry]]:
    if not (entries and topics):
        return []
    from newstide.topics.matching import GOOD_TERM_MATCH, pair, term_similarity

    cosines = term_similarity(*([split_terms(e.terms) for e in side] for side in (entries, topics)))
    return [(entries[i], topics[j]) for i, j in zip(*pair(cosines, GOOD_TERM_MATCH), strict=True)]


def merge_targets(entries: Sequence[Entry]) -> list[int]:
    """For each entry, the position of the one that it ends up in: its own, unless it is merged."""
    position = {entry.topic: at for at, entry in enumerate(entries)}
    targets = []
    for at in range(len(entries)):
        path = [at]
        # A merge into a topic that a refit lost waits, in case `fit --restore` brings it back.
        while (following := position.get(entries[path[-1]].merge_into, path[-1])) != path[-1]:
            if following in path:
                circle = " -> ".join(str(entries[step].topic) for step in [*path, following])
                raise NewstideError(
                    f"topics.csv merges topics in a circle: {circle}. Clear one `merge_into`."
                )
            path.append(following)
        targets.append(path[-1])
    return targets
