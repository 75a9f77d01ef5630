"""Who is calling. This runs before any of a request's body is read."""

import hmac
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.api.problems import Forbidden, Unauthorized
from app.jobs.service import Service
from app.settings import is_loopback
from app.storage.job import JobRecord


def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Jobs = Annotated[Service, Depends(_service)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _owner(request: Request, service: Jobs, bearer: _Bearer) -> str | None:
    """The name of the caller's key. Without keys there is one user, and only this machine may speak for them."""
    keys = service.settings.api_keys
    if not keys:
        # A web page can make a browser call this address, or point its own host name at it.
        own = f"{request.url.scheme}://{request.url.netloc}"
        if not is_loopback(request.url.hostname or "") or request.headers.get("origin", own) != own:
            raise Forbidden("foreign_origin", "Without SHOWTELL_API_KEYS, only requests from this machine are served.")
        return None
    given = (bearer.credentials if bearer else "").encode()
    for name, key in keys.items():
        if hmac.compare_digest(given, key.get_secret_value().encode()):
            return name
    raise Unauthorized("unauthorized", "Send a valid key as `Authorization: Bearer KEY`.")


Owner = Annotated[str | None, Depends(_owner)]


def _job(id: str, service: Jobs, owner: Owner) -> JobRecord:
    return service.job(id, owner)


TheJob = Annotated[JobRecord, Depends(_job)]
