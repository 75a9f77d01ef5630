"""Errors whose message is meant for the user and whose code is stable."""


class ShowtellError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)  # Both, so that the error survives pickling out of the child process.
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class BadInput(ShowtellError):
    """The file or request is at fault: trying again cannot help."""


class TooLarge(BadInput):
    """The input is past a stated limit."""


class Outage(ShowtellError):
    """A model could not be reached or loaded: trying again later may help."""


class Busy(ShowtellError):
    """There is no room for more work just now."""


class NotFound(ShowtellError):
    """There is no such job, frame or file."""


class Conflict(ShowtellError):
    """The job is not in a state that allows the request."""


class Stopped(BaseException):
    """The work is no longer wanted here. Not an Exception, so that nothing on the way up takes it for a failure."""
