"""Pictures of a position, as text, an image or an animation. None shows the stock's order."""
