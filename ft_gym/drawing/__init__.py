"""Pictures of a position or a game. None shows the order of the stock.

Start with `text.draw_text`, `image.draw_image` and `animation.draw_gif`.
"""
