"""Runs the library's requests on threads of their own, so that they cannot hold up the rest of the API."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from fastapi import HTTPException, Request

from domain.errors import Busy, Stopped
from domain.protocols import Progress

T = TypeVar("T")

_THREADS = 2  # More would only share the same cores, and keep other requests waiting for the GIL.
_CLIENT_LEFT = 400  # The status that is logged for a request whose answer nobody will read.


class LibraryQueue:
    """A bounded queue of work. It is used only from the server's event loop, so its count needs no lock."""

    def __init__(self, max_requests: int) -> None:
        self._max_requests = max_requests
        self._requests = 0
        self._threads = ThreadPoolExecutor(_THREADS, "library")
        self._long_work_thread = ThreadPoolExecutor(1, "library-long")

    async def run(self, request: Request, work: Callable[[Progress], T], *, is_long: bool = False) -> T:
        """Wait for a thread, and return the result of `work`. Raise Busy if the queue is full.

        If the client leaves, waiting work is dropped, and running work is stopped at its next report of progress.
        Long work takes turns on a thread of its own. Short work then does not wait for it, and it holds the GIL less.
        """
        if self._requests >= self._max_requests:
            raise Busy("library_busy", f"The library is busy with {self._requests} requests. Try again shortly.")
        abandoned = threading.Event()

        def stop_if_abandoned(share: float, detail: str | None = None) -> None:
            if abandoned.is_set():
                raise Stopped

        def work_until_stopped() -> T:
            try:
                return work(stop_if_abandoned)
            except Stopped:
                raise _client_left() from None

        self._requests += 1
        threads = self._long_work_thread if is_long else self._threads
        result = asyncio.wrap_future(threads.submit(copy_context().run, work_until_stopped))
        disconnect = asyncio.ensure_future(_wait_for_disconnect(request))
        try:
            either: list[asyncio.Future[Any]] = [result, disconnect]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise _client_left()
            return result.result()
        finally:
            self._requests -= 1
            abandoned.set()
            result.cancel()
            disconnect.cancel()


def _client_left() -> HTTPException:
    return HTTPException(_CLIENT_LEFT, "The client left before the answer was ready.")


async def _wait_for_disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
