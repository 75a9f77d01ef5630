"""Signing the page in. A player or a picture cannot send a header, so a cookie stands for the key."""

import hashlib
from collections.abc import Mapping

from itsdangerous import BadData, URLSafeTimedSerializer
from pydantic import SecretStr

COOKIE = "showtell_session"
LASTS_S = 30 * 24 * 3600


def _signer(key: SecretStr) -> URLSafeTimedSerializer:
    """With the key itself: any API process can check the cookie, and withdrawing the key ends its sessions."""
    return URLSafeTimedSerializer(key.get_secret_value(), salt=COOKIE, signer_kwargs={"digest_method": hashlib.sha256})


def cookie_for(name: str, key: SecretStr) -> str:
    return _signer(key).dumps(name)


def holder(cookie: str, keys: Mapping[str, SecretStr]) -> str | None:
    for name, key in keys.items():
        try:
            if _signer(key).loads(cookie, max_age=LASTS_S) == name:
                return name
        except BadData:
            continue
    return None
