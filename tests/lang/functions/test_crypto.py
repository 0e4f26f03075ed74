import base64
import re
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tfoverride.lang.errors import EvalError
from tfoverride.lang.scope import Runtime

FORMATS = serialization.PrivateFormat


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def pem(key, form=FORMATS.PKCS8):
    return key.private_bytes(
        serialization.Encoding.PEM, form, serialization.NoEncryption()
    ).decode()


def encrypted(key, text):
    return base64.b64encode(key.public_key().encrypt(text.encode(), padding.PKCS1v15())).decode()


@pytest.mark.parametrize("form", [FORMATS.TraditionalOpenSSL, FORMATS.PKCS8, FORMATS.OpenSSH])
def test_rsadecrypt_reads_each_key_format(run, key, form):
    assert run("rsadecrypt(c, k)", c=encrypted(key, "héllo"), k=pem(key, form)).data == "héllo"


def test_rsadecrypt_refuses_bad_padding_instead_of_giving_random_text(run, key):
    one = base64.b64encode((1).to_bytes(256)).decode()
    with pytest.raises(EvalError, match="does not decrypt"):
        run("rsadecrypt(c, k)", c=one, k=pem(key))


def test_rsadecrypt_names_the_extra_when_it_is_missing(run, key, monkeypatch):
    arguments = {"c": encrypted(key, "a"), "k": pem(key)}
    monkeypatch.setitem(sys.modules, "cryptography.exceptions", None)
    assert "tfoverride[rsa]" in run("rsadecrypt(c, k)", **arguments).reason


def test_impure_functions_run_only_on_request(run):
    text = '"${uuid()} ${timestamp()}"'
    assert not run(text).is_known
    shape = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12} \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
    assert re.fullmatch(shape, run(text, Runtime(impure=True)).data)
