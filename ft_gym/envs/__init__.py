"""The environments, and the actions, masks, observations and rewards that they are made of."""
