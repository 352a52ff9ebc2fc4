"""How large a Fargate worker a fit needs."""

from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from newstide.cloud.clients import client
from newstide.errors import NewstideError

DEFAULT_QUOTA = 6  # vCPUs
_QUOTA_CODE = "L-3032A538"


class Size(NamedTuple):
    vcpus: int
    gib: int

    def __str__(self) -> str:
        return f"{self.vcpus} vCPUs and {self.gib} GiB"


# Fargate takes only certain pairs. Each of these has about twice the memory of the one before.
SIZES = (Size(4, 8), Size(4, 16), Size(4, 30), Size(8, 60), Size(16, 120), Size(32, 244))


def memory_gib(articles: int, words: int, ngrams: int, terms: int, topics: int) -> float:
    """Estimate the worker's peak memory, which comes in counting n-grams or in factorising."""
    counting = words * (16 + 8 * ngrams)
    factorising = 24 * words + 24 * (articles + terms) * (topics + 16)
    return 1 + max(counting, factorising) / 2**30


def sizes_for(gib: float) -> tuple[Size, ...]:
    """The smallest size that holds `gib`, then the one to try if that runs out of memory."""
    if large_enough := tuple(size for size in SIZES if size.gib >= gib):
        return large_enough[:2]
    raise NewstideError(
        f"The fit needs about {gib:.0f} GiB, and Fargate's largest worker has {SIZES[-1].gib}. "
        "Lower `max_terms`, `ngrams` or `topics`, or narrow the training window."
    )


def check_quota(size: Size) -> str | None:
    """Refuses a size that the account cannot start. Returns a warning if AWS will not say."""
    if size.vcpus <= DEFAULT_QUOTA:
        return None
    raising = (
        f'Ask for {size.vcpus} or more of "Fargate On-Demand vCPU resource count" in the Service '
        "Quotas console, or lower `max_terms` or `topics`, or narrow the training window."
    )
    try:
        reply = client("service-quotas").get_service_quota(
            ServiceCode="fargate", QuotaCode=_QUOTA_CODE
        )
    except (BotoCoreError, ClientError):
        return (
            f"The fit needs {size}, and a new account's quota is {DEFAULT_QUOTA} vCPUs. "
            f"Yours could not be read. If the job does not start: {raising}"
        )
    if (quota := reply["Quota"]["Value"]) < size.vcpus:
        raise NewstideError(
            f"The fit needs {size}, but the account's quota is {quota:g} vCPUs. {raising}"
        )
    return None
