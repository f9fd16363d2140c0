"""Agents played on the same deals, and what their results allow one to say."""
