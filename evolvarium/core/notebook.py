"""Tables and progress in a notebook's cell."""

import base64
import html
import math
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

MOST_ROWS = 50
REFRESH_SECONDS = 0.25


def in_notebook() -> bool:
    """Spyder's console runs a kernel too, but shows no HTML."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and "spyder_kernels" not in sys.modules


def html_table(rows: Sequence[Mapping[str, Any]], caption: str = "") -> str:
    def line(tag: str, values: Any) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(value)}</{tag}>" for value in values) + "</tr>"

    shown = rows[:MOST_ROWS]
    columns = dict.fromkeys(key for row in shown for key in row)
    if len(rows) > MOST_ROWS:
        caption = f"{caption} (the first {MOST_ROWS} of {len(rows):,} rows)"
    body = "".join(line("td", map(row.get, columns)) for row in shown)
    table = f"<table><thead>{line('th', columns)}</thead><tbody>{body}</tbody></table>"
    # Jupyter would set what stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{_text(caption)}</p>{table}</div>'


def html_image(content: bytes, file_format: str, description: str) -> str:
    """It holds the image, so every viewer and exporter of notebooks keeps it."""
    source = f"data:image/{file_format};base64,{base64.b64encode(content).decode()}"
    return f'<img alt="{html.escape(description)}" src="{source}">'


def display(content: str, description: str, **how: Any) -> Any:
    """Show HTML in the current cell."""
    return sys.modules["IPython"].display.display(_bundle(content, description), raw=True, **how)


def _bundle(content: str, description: str) -> dict[str, str]:
    return {"text/html": content, "text/plain": description}


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else html.escape(str(value))


class NotebookBar:
    """A progress bar that changes in place. Outside a notebook it does nothing."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._handle: Any = None
        self._due = -math.inf if in_notebook() else math.inf

    def is_due(self, share: float) -> bool:
        return self._due < math.inf and (share >= 1 or time.monotonic() >= self._due)

    def show(self, share: float, status: str) -> None:
        text = f"{self._title}: {status}"
        bar = f'<progress max="1" value="{share:.3f}"></progress> {html.escape(text)}'
        if self._handle is None:
            self._handle = display(bar, text, display_id=True)
        else:
            self._handle.update(_bundle(bar, text), raw=True)
        self._due = time.monotonic() + REFRESH_SECONDS
