"""Choose the artifact store."""

from pathlib import Path

from newstide.errors import NewstideError
from newstide.stores.artifacts import Artifacts
from newstide.stores.identity import identity
from newstide.stores.s3_artifacts import S3Artifacts


def open_artifacts(url: str | None, data: Path) -> Artifacts:
    """Both stores use one folder, so a study that changes store keeps all that it has made."""
    folder = data / "artifacts"
    if url is None:
        return Artifacts(folder)
    study = identity(data)
    own, *originals = (f"{url}/study-{id_}" for id_ in (study.id, *study.copied_from))
    return S3Artifacts(folder, own, originals)


def shared(artifacts: Artifacts, setting: str) -> S3Artifacts:
    """Returns the S3 store, or says that this `setting` under [compute] needs one."""
    if isinstance(artifacts, S3Artifacts):
        return artifacts
    raise NewstideError(
        f"`{setting}` under [compute] sends work to other machines, which need the artifacts in "
        'S3. Add artifacts = "s3://BUCKET/PREFIX" under [store].'
    )
