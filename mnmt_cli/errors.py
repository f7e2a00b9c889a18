"""Failures that reach the user as one message and an exit code."""


class MnmtError(Exception):
    exit_code = 1


class UsageError(MnmtError):
    """The options do not describe a job that can be done."""

    exit_code = 2


class DataError(MnmtError):
    """An input is missing, damaged, or does not belong with the others."""

    exit_code = 3
