"""The errors that users are meant to see."""


class InputError(ValueError):
    """Something that a user can put right. The message names the file or setting, the cause and the remedy.

    It is a ValueError.

    Examples
    --------
    >>> try:
    ...     ts.RandomGaps(share=2)
    ... except ts.InputError as error:
    ...     print(error)
    share cannot be 2: give a number from 0 to 1.
    """


class TooLargeError(InputError):
    """A run that would not fit in memory. It is refused before it starts.

    Examples
    --------
    >>> from tensorstudio.errors import TooLargeError
    >>> issubclass(TooLargeError, ts.InputError)
    True
    """


class MethodError(InputError):
    """The failure of a user's own method: it raised an error, or gave no usable estimate.

    Attributes
    ----------
    trace : str
        The traceback within the user's code; empty if it raised nothing.

    Examples
    --------
    >>> ts.restore(ts.Dataset(np.eye(3)), method=lambda values, observed: values[0])
    Traceback (most recent call last):
    tensorstudio.errors.MethodError: lambda gave shape (3,). Give that of values, (3, 3).
    """

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace


class NotLoadedError(InputError):
    """A project names a user's own method, which is run only once the user has asked for it by name."""


class FileNotice(UserWarning):
    """A warning about a file that did open or was saved, such as that a part of it was left out.

    Examples
    --------
    To have such a file refused instead:

    >>> import warnings
    >>> from tensorstudio.errors import FileNotice
    >>> with warnings.catch_warnings(action="error", category=FileNotice):
    ...     cat = ts.sample("cat")
    """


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
