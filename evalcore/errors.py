"""Failures whose message is written for the user: it says where, and what to do."""


class EvalcoreError(Exception):
    """Commands print the message and exit with 2; the app shows it and changes nothing."""


class InputError(EvalcoreError, ValueError):
    """A file, argument or setting cannot be used."""


class MissingTestCaseParamsError(InputError):
    """A case lacks a field that the metric reads."""


class WorkspaceError(EvalcoreError):
    """The workspace cannot be read or written."""
