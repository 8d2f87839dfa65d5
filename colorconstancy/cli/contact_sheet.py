"""A page of pictures before and after, written as they arrive."""

import base64
import html
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .._arrays import Array
from .._extras import require
from .._files import printable, replacing
from ..io import Failure, Result

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>White balance: before and after</title>
<style>
body { margin: 1em; background: #777; color: white; font: 14px sans-serif }
main { display: grid; gap: 1.5em; grid-template-columns: repeat(auto-fill, minmax(30em, 1fr)) }
figure { margin: 0; overflow-wrap: anywhere }
img { width: 50%; height: 14em; object-fit: contain }
</style>
<h1>Before and after</h1>
<main>
"""


def _image(pixels: Array, alternative: str) -> str:
    picture, content = require("PIL.Image", "A report").fromarray(pixels), io.BytesIO()
    picture.thumbnail((480, 480))
    picture.save(content, "JPEG", quality=85)
    source = base64.b64encode(content.getvalue()).decode()
    return f'<img alt="{alternative}" src="data:image/jpeg;base64,{source}">'


def _figure(outcome: Result | Failure) -> str:
    images, caption = "", f"Failed: {outcome}"
    if isinstance(outcome, Result):
        images = "".join(map(_image, outcome.previews or (), ("before", "after")))
        caption = "{}: gains {:.2f}, {:.2f}, {:.2f}".format(outcome.file, *outcome.gains)
        caption += "" if outcome.confidence is None else f"; confidence {outcome.confidence:.2f}"
    return f"<figure>{images}<figcaption>{html.escape(printable(caption))}</figcaption></figure>\n"


@contextmanager
def contact_sheet(path: Path, overwrite: bool) -> Iterator[Callable[[Result | Failure], object]]:
    """Yield the function that adds a file to a self-contained page."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, overwrite=overwrite) as draft, draft.open("w", encoding="utf-8") as page:
        page.write(_HEAD)
        yield lambda outcome: page.write(_figure(outcome))
        page.write("</main>\n</html>\n")
