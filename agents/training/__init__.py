"""Configs, run folders, the training loop, and one file for each algorithm."""
