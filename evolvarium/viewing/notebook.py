"""Playing in a notebook's cell."""

import base64
import html
import sys


def show_gif(gif: bytes, description: str) -> None:
    """As HTML that holds the image, which every viewer and exporter of notebooks keeps."""
    source = f"data:image/gif;base64,{base64.b64encode(gif).decode()}"
    image = f'<img alt="{html.escape(description)}" src="{source}">'
    sys.modules["IPython"].display.display(
        {"text/html": image, "text/plain": description}, raw=True
    )
