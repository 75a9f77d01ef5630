"""Telling a database, a store or a disk that is out of order from a fault of our own."""

import errno
import sqlite3
import sys

import sqlalchemy as sa

from domain.errors import ShowtellError
from domain.report import Notice

DISK_FULL = Notice(code="disk_full", message="The data folder's disk is full. Make room, then try again.")
_NO_DATABASE = Notice(code="database_unavailable", message="The database cannot be used just now. Try again shortly.")
_SQLITE_OUTAGES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
# Classes of SQLSTATE: the connection, the transaction's state, rollbacks, resources, locks, shutdown, input and output.
_POSTGRES_OUTAGES = ("08", "25", "40", "53", "55", "57", "58")


class StoreOutage(ShowtellError):
    """The object store did not do as asked."""


def database_outage(error: BaseException) -> Notice | None:
    """Something that waiting can mend."""
    cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
    if isinstance(cause, sqlite3.OperationalError):
        code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
        return DISK_FULL if code == sqlite3.SQLITE_FULL else _NO_DATABASE if code in _SQLITE_OUTAGES else None
    if (psycopg := sys.modules.get("psycopg")) and isinstance(cause, psycopg.Error):
        lost = cause.sqlstate is None and isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError)
        return _NO_DATABASE if lost or (cause.sqlstate or "").startswith(_POSTGRES_OUTAGES) else None
    return _NO_DATABASE if isinstance(cause, sa.exc.TimeoutError) else None


def describe(error: BaseException) -> Notice:
    if isinstance(error, ShowtellError):
        return Notice(code=error.code, message=error.message)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    unexpected = f"Showtell met an unexpected {type(error).__name__}; see its log."
    return database_outage(error) or Notice(code="internal_error", message=unexpected)


def is_expected(error: BaseException) -> bool:
    return describe(error).code != "internal_error"
