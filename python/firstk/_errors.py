"""The exceptions."""


class Error(Exception):
    """Base of firstk's own exceptions. The message gives the cause and the remedy."""

    __module__ = "firstk"


class InputError(Error, ValueError):
    """Options or data that cannot be used."""

    __module__ = "firstk"


class RunError(Error, RuntimeError):
    """A job that could not finish."""

    __module__ = "firstk"


class FunctionError(RunError):
    """A function has raised an exception on a worker. The message ends with its traceback."""

    __module__ = "firstk"
