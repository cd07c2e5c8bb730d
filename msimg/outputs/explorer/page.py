"""The page's data, and the file that holds it with its script and its style."""

import base64
import io
import json
import math
import string
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from ...files.colours import to_srgb
from ...image.display import Display
from ...image.spaces import as_samples
from ...image.statistics import ImageStatistics
from ...runtime.arrays import Array, thinned
from ..segmented_file import SegmentedFile
from .levels import levels_of

MOST_PIXELS = 2_000_000  # that are shown; of a larger image, every n-th along each axis
SMALL = 300_000  # pixels, up to which the picture is kept without loss


def write_page(path: Path, file: SegmentedFile) -> None:
    (segmented,), icc_profile = file.frames, file.original.metadata.icc_profile
    image, levels = segmented.image, levels_of(segmented)
    step = math.ceil(math.sqrt(image.size / MOST_PIXELS))
    show = Display(ImageStatistics(image), legible=True)

    def on_screen(values: Array) -> Array:
        return to_srgb(show(values), icc_profile) if icc_profile else show(values)

    labels = thinned(levels.finest.labels(), step)[0, ..., 0]
    means = [column for name, column in levels.columns.items() if name.startswith("mean_")]
    colours = on_screen(as_samples(np.nan_to_num(np.column_stack(means)), image.pixels.dtype))
    data = {
        "command": file.command._asdict(),
        "size": image.shape[:0:-1],
        "step": step,
        "background": segmented.has_background,
        "picture": _picture(on_screen(thinned(image.pixels, step)[0]) * (labels > 0)[..., None]),
        "labels": _packed(labels, "<u4"),
        "leaves": levels.finest.count + 1,
        "parents": _packed(levels.parents, "<u4"),
        "colours": _packed(np.c_[colours, 255 * (levels.columns["area"] > 0)], "u1"),
        "columns": {name: _packed(column, "<f8") for name, column in levels.columns.items()},
        "levels": [{"flag": flag, "end": end} for flag, end in zip(levels.flags, levels.ends)],
        "current": levels.current,
    }
    page, style, script = (
        Path(__file__).with_name(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    text = json.dumps(data).replace("<", "\\u003c")  # so that no name can end the element
    path.write_text(
        string.Template(page).substitute(style=style, script=script, data=text), "utf-8"
    )


def _picture(pixels: Array) -> str:
    content, name = io.BytesIO(), "png" if pixels[..., 0].size <= SMALL else "jpeg"
    Image.fromarray(pixels).save(content, name, quality=92, subsampling=0, compress_level=1)
    return f"data:image/{name};base64,{base64.b64encode(content.getvalue()).decode()}"


def _packed(values: Array, dtype: str) -> str:
    return base64.b64encode(zlib.compress(values.astype(dtype).tobytes(), 3)).decode()
