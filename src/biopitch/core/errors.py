"""The error that users can act on."""


class InputError(ValueError):
    """A file or setting cannot be used; the message names it and says why."""


def describe(error: Exception) -> str:
    """One line for a ``reason`` column."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
