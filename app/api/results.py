"""The routes that serve what a job holds: its report in each format, its pictures and its recording."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from app.api.access import Jobs, TheJob
from app.api.problems import documented
from app.exports.formats import FORMS, Format
from app.exports.pictures import scaled
from domain.report import Report

router = APIRouter(prefix="/v1/jobs", tags=["results"], responses=documented(401, 403, 404, 422))
_NO_SNIFFING = {"X-Content-Type-Options": "nosniff"}
_KEPT = {"Cache-Control": "private, max-age=3600"}


@router.get(
    "/{id}/report",
    response_model=Report,
    responses={200: {"content": {form.media_type: {} for form in FORMS.values()}}, **documented(409)},
)
def get_report(job: TheJob, service: Jobs, format: Format = Format.JSON) -> Response:
    form, shown = FORMS[format], "inline" if format is Format.JSON else "attachment"
    disposition = {"Content-Disposition": f"{shown}; filename*=utf-8''{quote(form.file_name(job.name))}"}
    return Response(service.export(job, format), 200, disposition | _NO_SNIFFING, form.media_type)


@router.head("/{id}/media", include_in_schema=False)
@router.get("/{id}/media", response_class=FileResponse, responses={200: {"content": {"*/*": {}}}})
def get_media(job: TheJob, service: Jobs) -> FileResponse:
    """The uploaded file. Range requests are honoured."""
    return FileResponse(
        service.media(job), 200, _NO_SNIFFING, job.media_type, filename=job.name, content_disposition_type="inline"
    )


@router.get(
    "/{id}/sound", response_class=FileResponse, responses={200: {"content": {"audio/wav": {}}}, **documented(409)}
)
def get_sound(job: TheJob, service: Jobs) -> FileResponse:
    """The track that was transcribed, for a player that cannot play the upload. The first request decodes it."""
    return FileResponse(service.sound(job), 200, _NO_SNIFFING, "audio/wav")


@router.get("/{id}/frames/{frame_id}", response_class=FileResponse, responses={200: {"content": {"image/jpeg": {}}}})
def get_frame(
    job: TheJob,
    frame_id: str,
    service: Jobs,
    width: Annotated[int | None, Query(ge=16, le=8192, description="At most so many pixels wide.")] = None,
) -> Response:
    path = service.frame(job, frame_id)
    if width:
        return Response(scaled(path, width), 200, _KEPT, "image/jpeg")
    return FileResponse(path, 200, _KEPT, "image/jpeg")
