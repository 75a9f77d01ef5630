"""Serving a job's large files, from a disk or a bucket, with the range requests that a player needs to seek."""

import re
from collections.abc import Mapping

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from app.api.problems import problem
from app.storage.files import Files
from domain.errors import NotFound


def wanted(header: str, size: int) -> tuple[int, int] | None:
    """The first byte and the one after the last; empty if none is in the file. None to send it all, as HTTP allows."""
    found = re.fullmatch(r"bytes=([0-9]{0,20})-([0-9]{0,20})", header.strip(), re.I)
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    if not first:
        return max(size - int(last), 0), size
    if last and int(last) < int(first):
        return None
    return min(int(first), size), min(int(last) + 1, size) if last else size


def serve_file(request: Request, files: Files, job_id: str, name: str, headers: Mapping[str, str]) -> Response:
    """These files never change, so their name is their tag."""
    try:
        size, tag = files.size(job_id, name), f'"{job_id}-{name}"'
        span = wanted(request.headers.get("range", ""), size) if request.headers.get("if-range", tag) == tag else None
        if span and span[0] == span[1]:
            message = f"The file has {size:,} bytes."
            return problem(416, "range_not_satisfiable", message, {"Content-Range": f"bytes */{size}"})
        start, end = span or (0, size)
        headers = {**headers, "Accept-Ranges": "bytes", "ETag": tag, "Content-Length": str(end - start)}
        headers |= {"Content-Range": f"bytes {start}-{end - 1}/{size}"} if span else {}
        body = [] if request.method == "HEAD" else files.stream(job_id, name, (start, end))
    except FileNotFoundError:
        raise NotFound("media_not_found", "This job's file is gone.") from None
    return StreamingResponse(body, 206 if span else 200, headers)
