"""AWS clients, and their failures in words that a person can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config
from botocore.loaders import create_loader

from newstide.errors import NewstideError, OutageError

CONNECTIONS = 16

_NO_SIGN_IN = (
    exceptions.LoginError,
    exceptions.NoCredentialsError,
    exceptions.PartialCredentialsError,
    exceptions.ProfileNotFound,
    exceptions.SSOError,
    exceptions.TokenRetrievalError,
)
_NO_ANSWER = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
)
_BAD_KEYS = {
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
}
_SIGN_IN = "Sign in with `aws login`, `aws sso login` or `aws configure`, or set AWS_PROFILE."


def client(service: str) -> Any:
    """Credentials, region and endpoint come from the usual AWS variables and files."""
    config = Config(
        connect_timeout=10,
        max_pool_connections=CONNECTIONS,
        retries={"mode": "standard"},
        # Some S3-compatible stores reject the newer checksums, or write them into the object.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    with explained(f"connect to AWS {service}"):
        session = botocore.session.get_session()
        session.register_component("data_loader", _service_models())
        try:
            return boto3.Session(botocore_session=session).client(service, config=config)
        except ValueError as error:  # such as an endpoint without http://
            raise NewstideError(f"{error}. Check your AWS variables and files.") from None


@cache
def _service_models() -> Any:
    """Clients share one loader, because reading service models is most of their start-up time."""
    return create_loader()


def status_of(error: exceptions.ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


def code_of(error: exceptions.ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))


@contextmanager
def explained(doing: str, advice: str = "") -> Iterator[None]:
    """`doing` completes "Could not …". `advice` is for a request that AWS finds wrong."""
    try:
        yield
    except _NO_SIGN_IN as error:
        raise NewstideError(f"Could not {doing}: {error}. {_SIGN_IN}") from None
    except exceptions.NoRegionError:
        raise NewstideError(
            f"Could not {doing}: no region is set. Set AWS_DEFAULT_REGION, or run `aws configure`."
        ) from None
    except _NO_ANSWER as error:
        raise _outage(doing, str(error)) from None
    except exceptions.ClientError as error:
        raise _refusal(doing, advice, error) from None
    except exceptions.BotoCoreError as error:
        raise NewstideError(f"Could not {doing}: {error}. Check your AWS settings.") from None


def _outage(doing: str, cause: str) -> OutageError:
    return OutageError(
        f"Could not {doing}: {cause.rstrip('.')}. Nothing is lost. "
        "Run the command again when the service answers."
    )


def _refusal(doing: str, advice: str, error: exceptions.ClientError) -> NewstideError:
    status, code = status_of(error), code_of(error)
    cause = f"{error.response.get('Error', {}).get('Message', '').rstrip('.')} ({code})"
    if status >= 500 or status == 429 or code in ("RequestTimeout", "ThrottlingException"):
        return _outage(doing, cause)
    if code in _BAD_KEYS:
        advice = _SIGN_IN
    elif status == 403 or code.startswith("AccessDenied"):
        advice = "Check that your AWS credentials are current and are allowed to do this."
    elif code == "NoSuchBucket":
        advice = "Check the bucket's name, or create it."
    return NewstideError(f"Could not {doing}: {cause}. {advice}".strip())
