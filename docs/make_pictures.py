"""Draw the manual's pictures with msimg itself: make pictures."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import msimg

DOCS = Path(__file__).parent
SAMPLES = DOCS.parent / "sample_images"


def save(name, rows, width):
    """Rows of (caption, picture), each picture `width` pixels wide."""
    strips = []
    for row in rows:
        cells = []
        for caption, pixels in row:
            picture = Image.fromarray(pixels).convert("RGB")
            picture.thumbnail((width, 10 * width), Image.Resampling.LANCZOS)
            cell = Image.new("RGB", (width + 6, picture.height + 34), "white")
            cell.paste(picture, (3, 30))
            ImageDraw.Draw(cell).text((4, 7), caption, "black", ImageFont.load_default(16))
            cells.append(cell)
        strips.append(np.hstack(cells))
    Image.fromarray(np.vstack(strips)).save(DOCS / name, quality=88, subsampling=0)


coffee, astronaut = (iio.imread(SAMPLES / f"{name}.png") for name in ("coffee", "astronaut"))
top = [
    ("coffee.png", coffee),
    ("msimg filter", msimg.filter(coffee)),
    ("msimg segment", msimg.segment(coffee).mean()),
    ("msimg edge", msimg.edge(coffee)),
]
save("commands.jpg", [top[:2], top[2:]], 600)

result = msimg.segment(astronaut)
levels = {detail: result.cut(detail=detail) for detail in ("coarse", "medium", "fine")}
means = [(f"--detail {name}: {cut.count} segments", cut.mean()) for name, cut in levels.items()]
lines = [
    (f"--detail {name} --emit overlay", levels[name].overlay()) for name in ("coarse", "medium")
]
save("levels.jpg", [means, [*lines, ("edge --soft", msimg.edge(astronaut, soft=True))]], 512)
