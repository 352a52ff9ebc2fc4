"""Credentials that `aws login` left, which botocore reads only with its crt extra."""

import hashlib
import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from newstide.cloud.clients import client
from newstide.errors import NewstideError

SESSION = "arn:aws:iam::123456789012:user/reporter"


@pytest.fixture
def token_file(tmp_path, monkeypatch):
    (tmp_path / "config").write_text(f"[default]\nlogin_session = {SESSION}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    return tmp_path / f"{hashlib.sha256(SESSION.encode()).hexdigest()}.json"


def test_a_login_session_signs_requests(token_file):
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    keys = {"accessKeyId": "dummy-login", "secretAccessKey": "dummy", "sessionToken": "dummy"}
    access = keys | {"accountId": "123456789012", "expiresAt": "2999-01-01T00:00:00Z"}
    token = {"accessToken": access, "refreshToken": "dummy", "clientId": "dummy"}
    token_file.write_text(json.dumps(token | {"dpopKey": key.decode()}))
    signed = client("s3").generate_presigned_url("get_object", {"Bucket": "news", "Key": "a"})
    assert "dummy-login" in signed


def test_a_lost_login_session_says_how_to_sign_in(token_file):
    with pytest.raises(NewstideError, match="Sign in with `aws login`"):
        client("s3")
