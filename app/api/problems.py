"""Every error as an RFC 9457 problem document with a stable code."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.exceptions import HTTPException

from app.jobs.worker import describe
from domain.errors import BadInput, Conflict, NotFound, ShowtellError, TooLarge
from domain.report import Model

MEDIA_TYPE = "application/problem+json"


class Unauthorized(ShowtellError):
    """The request has no valid key."""


class Forbidden(ShowtellError):
    """The request comes from where none is taken."""


_STATUS = {TooLarge: 413, BadInput: 422, NotFound: 404, Conflict: 409, Unauthorized: 401, Forbidden: 403}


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
    def ours(request: Request, error: ShowtellError) -> JSONResponse:
        status = _STATUS.get(type(error), 503)
        return problem(status, error.code, error.message, {"WWW-Authenticate": "Bearer"} if status == 401 else None)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, "invalid_request", "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors()))

    @app.exception_handler(HTTPException)
    def routing(request: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)

    @app.exception_handler(Exception)
    def unexpected(request: Request, error: Exception) -> JSONResponse:
        notice = describe(error)
        return problem(507 if notice.code == "disk_full" else 500, notice.code, notice.message)
