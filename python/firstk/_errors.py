"""The exceptions, and the wording of the library's messages for Python."""

import re

# Other options in a message are those of a program that it quotes, such as srun.
_OPTIONS = re.compile(
    r"(?<![\w-])--(advertise|allreduce|batch|checkpoint-every|checkpoint|deadline|epochs|field"
    r"|group-size|launch|learning-rate|listen|lookahead|momentum|pace|placement|power|reencode"
    r"|resume|schedule|scheme|secret-file|seed|slack|solver|split|steps|straggle|threads|timeout"
    r"|tolerate|tol|wait-for|workers)(?![\w-])"
)


class Error(Exception):
    """Base of firstk's own exceptions. The message gives the cause and the remedy."""

    __module__ = "firstk"


class InputError(Error, ValueError):
    """Options or data that cannot be used."""

    __module__ = "firstk"


class RunError(Error, RuntimeError):
    """A job that could not finish."""

    __module__ = "firstk"


def in_python_terms(message: str) -> str:
    """The library names options as the command line does: --wait-for is wait_for here."""
    message = message.replace("--solver auto", "--solver lbfgs")
    message = _OPTIONS.sub(lambda option: option[1].replace("-", "_"), message)
    return re.sub(r"--l([12])\b", r"the L\1 penalty", message)
