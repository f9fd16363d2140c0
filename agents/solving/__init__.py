"""The solver as a job: many deals on many cores, and the maps that hold their verdicts."""
