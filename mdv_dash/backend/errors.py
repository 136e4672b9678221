"""Errors whose message is written for the user: the need, the fact and the way out."""


class MDVDashError(ValueError):
    """Base class. The message is safe to show as it is."""


class TableError(MDVDashError):
    """The file or table cannot be analysed."""


class SettingsError(MDVDashError):
    """A setting is out of range or does not fit the table."""


class NotApplicable(MDVDashError):
    """A method or view does not apply to this table; the rest of the analysis stands."""


class Cancelled(Exception):
    """Raised by a progress listener to stop the work."""
