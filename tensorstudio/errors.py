"""The errors that users are meant to see."""


class InputError(ValueError):
    """Something a user can put right. The message names the file or setting, the cause and the remedy."""


class TooLargeError(InputError):
    """A run that would not fit in memory."""


class FileNotice(UserWarning):
    """Something that a user should know about a file that did open, or was saved."""


def failure_text(error: BaseException) -> str:
    """Say what went wrong in a sentence or two, with no traceback.

    Parameters
    ----------
    error : BaseException
        Whatever was raised.

    Returns
    -------
    str
        The message that the command prints.

    Examples
    --------
    >>> from tensorstudio.errors import failure_text
    >>> failure_text(OSError(28, "No space left on device", "out.png"))
    'out.png: No space left on device.'
    """
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try a smaller part of the data, or another method."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Something went wrong in Tensor Studio ({type(error).__name__}: {error})."
