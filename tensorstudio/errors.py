"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something a user can put right. The message names the file or setting, the cause and the remedy."""
