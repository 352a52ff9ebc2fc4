"""Failures that a person can act on."""


class NewstideError(Exception):
    """The message gives the cause and the next step. Trying again unchanged cannot help."""


class OutageError(NewstideError, ConnectionError):
    """A service did not answer. Unlike other failures, this one may pass, so flows try again."""


class StudyInUseError(NewstideError):
    """Another process holds the study's lock."""


class EmptyVocabularyError(NewstideError, ValueError):
    """Also a ValueError, which is what scikit-learn's users expect of a vectorizer."""


def refuse_newer(what: object, found: int, known: int) -> None:
    if found > known:
        raise NewstideError(
            f"{what} has format version {found}, and this newstide reads up to version {known}. "
            "Upgrade newstide."
        )
