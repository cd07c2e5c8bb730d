"""Draw the manual's pictures with msimg itself. It needs rsvg-convert and Chromium."""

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

smoothings = {
    "coffee.png": coffee,
    "--hs 8 --hr 8": msimg.filter(coffee),
    "--hs 8 --hr 16": msimg.filter(coffee, hs=8, hr=16),
    "--hs 32 --hr 12 --fast": msimg.filter(coffee, hs=32, hr=12, fast=True),
}
row = list(smoothings.items())
save("filtering.jpg", [row[:2], row[2:]], 600)

edges = {
    "edge": msimg.edge(coffee),
    "--detail coarse --width 3 --invert": msimg.edge(coffee, detail="coarse", width=3, invert=True),
    "--soft": msimg.edge(coffee, soft=True),
}
save("edges.jpg", [list(edges.items())], 450)

z, y, x = np.indices((24, 64, 64))
ball = (2.5 * z - 30) ** 2 + (y - 32) ** 2 + (x - 32) ** 2 < 20**2
volume = np.random.default_rng(0).normal(100 + 60 * ball, 8).astype(np.int16)
volumes = {
    "ball.npy, slice 12": volume,
    "filter": msimg.filter(volume, spacing=(2.5, 1, 1)),
    "segment": msimg.segment(volume, spacing=(2.5, 1, 1)).mean(),
}
save("volumes.png", [[(name, enlarged(np.uint8(v[12]), 4)) for name, v in volumes.items()]], 256)

ways = {"--detail coarse": None, "--detail coarse --model dinov2": "dinov2"}
row = [
    (name, msimg.segment(astronaut, detail="coarse", model=m).overlay()) for name, m in ways.items()
]
save("model.jpg", [row], 450)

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


def command(*words):
    subprocess.check_output([sys.executable, "-m", "msimg", *map(str, words), "-q", "--force"])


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

    command("cluster", SAMPLES / "coffee.png", "--classes", 8, "-o", palette)
    row = [("segment --classes 8", msimg.segment(coffee, classes=8).mean())]
    save("classes.jpg", [[*row, ("cluster --classes 8", iio.imread(palette))]], 600)

    out = Path(folder)
    command("cluster", SAMPLES / "coffee.png", "-o", palette)
    save("palette.jpg", [[("coffee.png", coffee), ("msimg cluster", iio.imread(palette))]], 480)

    command("segment", SAMPLES / "chelsea.png", "--emit", "mean,overlay,random,html", "-o", out)
    kinds = {"mean": "segmented", "overlay": "overlay", "random": "random"}
    row = [(kind, iio.imread(out / f"chelsea_{name}.png")) for kind, name in kinds.items()]
    save("kinds.jpg", [row], 451)

    browser = (
        "chromium",
        "--headless",
        "--no-sandbox",
        "--window-size=1100,800",
        "--virtual-time-budget=3000",
    )
    page = (out / "chelsea_explore.html").as_uri()
    subprocess.run(
        [*browser, f"--screenshot={out / 'page.png'}", page], check=True, capture_output=True
    )
    save("page.jpg", [[("--emit html", iio.imread(out / "page.png"))]], 800)

    command("tune", SAMPLES / "coins.png", "-o", out)
    save("tune.jpg", [[("msimg tune", iio.imread(out / "coins_tune.png"))]], 900)

    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(centre, 1, (200, 2)) for centre in ([0, 0], [8, 0], [4, 7])])
    np.savetxt(out / "points.csv", points, "%.4f", ",", header="x,y", comments="")
    cube = rng.uniform(-1, 1, (6000, 3))
    cube[np.arange(6000), rng.integers(3, size=6000)] = rng.choice([-1, 1], 6000)
    np.savetxt(out / "scan.xyz", cube + rng.normal(0, 0.01, cube.shape))
    for file in out / "points.csv", out / "scan.xyz":
        command("cluster", file, "--plot")
        save(f"{file.stem}.jpg", [[("--plot", iio.imread(out / f"{file.stem}_plot.png"))]], 640)
