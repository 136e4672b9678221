"""What can go wrong with a stored analysis, in words for its user."""

from collections.abc import Iterator
from contextlib import contextmanager

from mdv_dash.backend.errors import MDVDashError


class StoreError(MDVDashError):
    """An analysis cannot be found, read or written."""


class Missing(StoreError):
    def __init__(self) -> None:
        super().__init__("There is no analysis at this address. It may have been deleted.")


class NotReady(StoreError):
    """There are no results to show, at least until a job ends."""


class NoRoom(StoreError):
    """The data folder takes no more. The same request may succeed later."""


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NoRoom(
            f"The data folder cannot be written to: {error.strerror or 'the disk may be full'}. "
            "Nothing stored earlier was changed. Free some space or delete old analyses, then try again."
        ) from None
