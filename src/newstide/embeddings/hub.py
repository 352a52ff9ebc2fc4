"""Which pretrained model suits a language, and how its files come from the Hugging Face hub."""

import logging
from contextvars import copy_context
from pathlib import Path
from typing import Any

from newstide import progress
from newstide.errors import NewstideError
from newstide.settings.schema import EMBED_MODEL

log = logging.getLogger(__name__)


class ModelDownloadError(NewstideError):
    """A model is not on this machine, and the hub did not supply it."""


def embedding_model(language: str) -> str | None:
    """Name the model that embeds texts in this language, if there is one."""
    return EMBED_MODEL if language == "en" else None


def download(model: str, name: str) -> Path:
    """Return the path of one of a model's files.

    A file that is on this machine is used as it is, so stored vectors and new ones stay comparable.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return Path(cached)
        log.info(f"Downloading {name} of {model} from the Hugging Face hub. This is needed once.")
        return Path(hf_hub_download(model, name, tqdm_class=_progress_bar()))
    except (OSError, ValueError) as error:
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
