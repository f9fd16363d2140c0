"""An evaluation written out: a terminal table, one HTML page, and CSV and JSON beside it."""
