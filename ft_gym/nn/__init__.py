"""The compiled layers that the networks share, which run without torch."""
