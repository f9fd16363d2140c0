"""The files that users hand in: positions, played games and sets of deals."""
