"""The two ways in which a command can stop short of an answer."""


class InputError(Exception):
    """The user's input is wrong. The message names the file, the key or line, and the mend."""


class RunError(Exception):
    """Good input, but the work failed. The message names the cause."""
