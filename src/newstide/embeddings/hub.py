"""Which pretrained model suits a language, and how its files come from the Hugging Face hub."""

import logging
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

from newstide import progress
from newstide.errors import NewstideError
from newstide.settings.schema import EMBED_MODEL

log = logging.getLogger(__name__)

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ITS_LANGUAGES = (  # as its model card lists them
    "ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms "
    "my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)


class ModelDownloadError(NewstideError):
    """A model is not on this machine, and the hub did not supply it."""


def embedding_model(language: str) -> str | None:
    """Name the model that embeds texts in this language, if there is one."""
    if language == "en":
        return EMBED_MODEL
    return MULTILINGUAL_MODEL if language in _ITS_LANGUAGES.split() else None


def download(model: str, name: str) -> Path:
    """Return the path of one of a model's files.

    A file that is on this machine is used as it is, so stored vectors and new ones stay comparable.
    """
    import huggingface_hub as hub

    try:
        if isinstance(cached := hub.try_to_load_from_cache(model, name), str):
            return Path(cached)
        # With no connection this fails at once, where the download would retry for half a minute.
        with suppress(hub.errors.HfHubHTTPError):
            hub.get_hf_file_metadata(hub.hf_hub_url(model, name))
        log.info(f"Downloading {name} of {model} from the Hugging Face hub. This is needed once.")
        return Path(hub.hf_hub_download(model, name, tqdm_class=_progress_bar()))
    except Exception as error:  # the hub's client passes on those of whatever transport it uses
        raise ModelDownloadError(
            f"The embedding model {model} could not be downloaded from the Hugging Face hub "
            f"({type(error).__name__}). Check the connection."
        ) from None


def _progress_bar() -> Any:
    """Return a tqdm class that draws nothing itself, and reports as the stages do."""
    from huggingface_hub.utils.tqdm import tqdm

    context = copy_context()  # the hub's client may download on threads of its own

    class DownloadBar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            context.copy().run(progress.report, "download", self.n, self.total)

    return DownloadBar
