"""Players for Forty Thieves, their training and evaluation, and hints."""
