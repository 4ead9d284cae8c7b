"""The errors that users are meant to see."""


class InputError(ValueError):
    """Something a user can put right. The message names the file or setting, the cause and the remedy."""


class TooLargeError(InputError):
    """A run that would not fit in memory."""


class FileNotice(UserWarning):
    """Something that a user should know about a file that did open, or was saved."""
