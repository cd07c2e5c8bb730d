"""Draw the manual's pictures with msimg itself: make pictures. It needs rsvg-convert."""

import subprocess
import sys
import tempfile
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


def enlarged(pixels, zoom):
    return pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)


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

face = np.s_[30:230, 130:330]
grain = np.random.default_rng(0).normal(0, 20, astronaut.shape)
noisy = np.rint(astronaut + grain).clip(0, 255).astype(np.uint8)
denoising = {
    "Noise of sigma 20": noisy,
    "filter --denoise": msimg.filter(noisy, denoise=True),
    "filter": msimg.filter(noisy),
    "segment": msimg.segment(noisy).mean(),
}
save(
    "denoising.jpg",
    [[(name, enlarged(pixels[face], 2)) for name, pixels in denoising.items()]],
    400,
)

coins = iio.imread(SAMPLES / "coins.png")
blobs = msimg.segment(coins, blobs="bright")
row = [("--superpixels 150", msimg.segment(coffee[20:323, 100:484], superpixels=150).overlay())]
save("measuring.jpg", [[*row, (f"--blobs bright: {blobs.count}", blobs.overlay())]], 384)


def on_teal(cut):
    ground = Image.new("RGBA", cut.shape[1::-1], "#0aa")
    return np.asarray(Image.alpha_composite(ground, Image.fromarray(cut)))


cut = on_teal(msimg.cutout(coffee, box=(15, 70, 392, 485)))
save("cutout.jpg", [[("coffee.png", coffee), ("msimg cutout --box 70,15,485,392", cut)]], 480)


def drawn(svg, zoom):
    return iio.imread(subprocess.check_output(["rsvg-convert", "-z", str(zoom), svg]), mode="RGB")


large = Image.new("RGB", (1024, 1024), "white")
pen = ImageDraw.Draw(large)
pen.ellipse((60, 60, 964, 964), "#1d4ea3")
pen.regular_polygon((512, 400, 280), 3, 12, "#f0b020")
pen.text((215, 600), "msimg", "white", ImageFont.load_default(200))
logo = np.asarray(large.reduce(8))

with tempfile.TemporaryDirectory() as folder:
    msimg.segment(logo).save(shapes := Path(folder, "logo.svg"))
    lines, palette = Path(folder, "lines.svg"), Path(folder, "palette.png")
    msimg.edge_files(SAMPLES / "astronaut.png", lines, detail=0.45, width=1.5, invert=True)
    row = [("128 pixels", enlarged(logo, 4)), ("segment -o logo.svg", drawn(shapes, 4))]
    save("vectors.png", [[*row, ("edge --invert -o lines.svg", drawn(lines, 1))]], 512)

    command = "cluster", SAMPLES / "coffee.png", "--classes", "8", "-o", palette, "-q"
    subprocess.check_output([sys.executable, "-m", "msimg", *command])
    row = [("segment --classes 8", msimg.segment(coffee, classes=8).mean())]
    save("classes.jpg", [[*row, ("cluster --classes 8", iio.imread(palette))]], 600)
