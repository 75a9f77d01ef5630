"""Every error as an RFC 9457 problem document with a stable code."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from app.storage.faults import describe, is_expected
from domain.errors import BadInput, Busy, Conflict, NotFound, ShowtellError, TooLarge
from domain.report import Model

_log = logging.getLogger(__name__)
MEDIA_TYPE = "application/problem+json"


class Unauthorized(ShowtellError):
    """The request has no valid key."""


class Forbidden(ShowtellError):
    """The request comes from where none is taken."""


_STATUS: dict[type, int] = {
    TooLarge: 413,
    BadInput: 422,
    NotFound: 404,
    Conflict: 409,
    Unauthorized: 401,
    Forbidden: 403,
    Busy: 429,
}
_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}, 503: {"Retry-After": "5"}}


class Problem(Model):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str = Field(description="Stable: programs may rely on it.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def problem(status: int, code: str, detail: str, headers: Any = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, code=code)
    return JSONResponse(body.model_dump(), status, headers, MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(ShowtellError)
    @app.exception_handler(SQLAlchemyError)
    @app.exception_handler(OSError)
    def foreseen(request: Request, error: Exception) -> JSONResponse:
        if not is_expected(error):
            _log.error("A request failed unexpectedly", exc_info=error)
        return unexpected(request, error)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, "invalid_request", "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors()))

    @app.exception_handler(HTTPException)
    def routing(request: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)

    @app.exception_handler(Exception)
    def unexpected(request: Request, error: Exception) -> JSONResponse:
        notice = describe(error)
        by_code = {"disk_full": 507, "internal_error": 500}.get(notice.code, 503)
        status = _STATUS.get(type(error), by_code)
        return problem(status, notice.code, notice.message, _ADVICE.get(status))
