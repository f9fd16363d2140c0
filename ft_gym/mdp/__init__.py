"""The game as a Markov decision process: its actions, masks, observations and rewards."""
