"""The one exception that users are meant to read."""


class MhcError(Exception):
    """Bad input or a missing prerequisite. The message names the culprit and the cause."""
