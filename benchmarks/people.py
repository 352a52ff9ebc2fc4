"""Which topics are about one person, on the 2014 site's topics: python benchmarks/people.py DATA

Dan Morris named those topics. The list of names that are one person's is model-labelled.
"""

import json
import sys
from pathlib import Path

from newstide.text.languages import given_names
from newstide.topics.people import is_person

SURNAMES = (
    "Silverstein Karzai Rumsfeld Libeskind Kelly Pearl Laden Musharraf Omar Mueller Baraka "
    "Reid Powell Bush Ashcroft Moussaoui Lindh Blair Giuliani"
).split()


def main() -> None:
    topics = json.loads((Path(sys.argv[1]) / "original-site" / "topic-terms.json").read_bytes())
    people = {name for name in topics if set(name.split()) & set(SURNAMES)}
    found = {
        name
        for name, terms in topics.items()
        if is_person(terms.title().split(", "), given_names())
    }
    right = len(found & people)
    print(f"{len(topics)} topics, {len(people)} about a person")
    print(f"precision {right / len(found):.2f}, recall {right / len(people):.2f}")
    print("missed:", sorted(people - found))
    print("wrong:", sorted(found - people))


if __name__ == "__main__":
    main()
