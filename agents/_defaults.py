"""Defaults that the command line shows before it has imported anything slow."""

HINTS_AGENT = "coach"
"""Who gives hints unless another is named: in Python, on the server and in an export."""
