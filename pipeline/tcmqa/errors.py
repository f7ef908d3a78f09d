"""Failures that reach the user as a message rather than a traceback."""


class TcmqaError(Exception):
    """Base of every error whose message says what is wrong and what to do."""


class UsageError(TcmqaError):
    """A wrong call or config."""


class InputError(TcmqaError):
    """A file that cannot be read. `quoting` is the file's own text, which is no part of `cause`."""

    def __init__(self, cause: str, quoting: str = "") -> None:
        super().__init__(f"{cause}. {quoting}" if quoting else cause)
        self.cause = cause


class ModelError(TcmqaError):
    """A model that cannot be loaded or asked."""


class StorageError(TcmqaError):
    """Stored data that is damaged or was written by a newer version."""


def explain(error: BaseException) -> str:
    """One message for any failure; foreign errors keep their type, which is often the only clue."""
    if isinstance(error, TcmqaError):
        return str(error)
    if "No space left on device" in str(error) or "database or disk is full" in str(error):
        return "the disk is full. Free some space and run again; the last release and the stored replies are intact"
    return f"{type(error).__name__}: {error}"
