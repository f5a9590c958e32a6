"""The one exception that users are meant to read."""


class LahjatError(Exception):
    """Something a user can put right. The message gives the value, the cause and what to do next."""
