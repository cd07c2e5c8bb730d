"""Reading and writing, through the command line."""

import json
import zlib
from pathlib import Path

import imagecodecs
import imageio.v3 as iio
import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageCms, ImageSequence

from msimg.files import png_writer

from .. import naive
from ..scenes import COLOURS, five_labels, five_regions, holes, quantise, sample
from . import awkward_files as awkward

SCENE, RGB = five_regions(), quantise(five_regions())
SOUND = awkward.png_cases, awkward.jpeg_cases, awkward.tiff_cases, awkward.other_cases
FILES = {name: content for make in SOUND for name, content, _ in make(SCENE)}
MASKED = {name: content for name, content, _ in awkward.masked_cases(SCENE)}
BROKEN = {name: content for name, content, _ in awkward.broken_cases(SCENE)}
GREY = "grey16.png", "GREY.JPG", "min_is_white.tif", "int16.tif"
DEEP = {"rgb16.png", "grey16.png", "lzw_12_in_16.tif", "int16.tif", "five_bands.tif", "deep.ppm"}


def read(path):
    return imagecodecs.imread(path) if str(path).endswith(".png") else tifffile.imread(path)


def labels_of(run, name, *flags):
    run("segment", name, "-o", "labels.tif", "--emit", "labels", *flags)
    return tifffile.imread("labels.tif")


def assert_segments(labels, truth):
    assert labels.max() == 5
    assert np.array_equal(labels == 0, truth == 0)
    assert naive.agreement(labels, truth) > 0.98


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_scene(run, name):
    Path(name).write_bytes(FILES[name])
    mean, labels = map(read, run("segment", name, "--emit", "mean,labels").stdout.splitlines())
    assert_segments(labels, five_labels())
    assert mean.dtype.itemsize == 1 + (name in DEEP)
    expected = COLOURS[five_labels() - 1] / 255
    if name in GREY:
        assert np.corrcoef(mean.ravel(), awkward.to_grey(expected).ravel())[0, 1] > 0.99
    else:
        top = {"lzw_12_in_16.tif": 4095, "five_bands.tif": 10000}.get(
            name, np.iinfo(mean.dtype).max
        )
        if name == "adobe_rgb.png":
            expected = awkward.adobe_rgb(quantise(expected))[0] / 255
        assert np.median(np.abs(mean[..., :3] / top - expected)) < 3 / 255


@pytest.mark.parametrize("name", MASKED)
@pytest.mark.parametrize("command", ["filter", "segment", "edge"])
def test_masked_pixels_get_label_0_and_stay_masked(run, name, command):
    Path(name).write_bytes(MASKED[name])
    truth = awkward.blank(five_labels(), 0)
    assert_segments(labels_of(run, name), truth)
    output = run(command, name).stdout.strip()
    assert np.array_equal(labels_of(run, output) == 0, truth == 0)


@pytest.mark.parametrize("name", BROKEN)
def test_broken_files_are_refused_in_one_line(run, name):
    Path(name).write_bytes(BROKEN[name])
    (line,) = run("filter", name, status=1).stderr.splitlines()
    assert name in line
    assert [path.name for path in Path().iterdir()] == [name]


def test_a_stack_cut_between_pages_is_refused(run):
    tifffile.imwrite("a.tif", np.ones((9, 40, 40), "u2"), compression="zlib", metadata=None)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:1000])
    assert "damaged" in run("filter", "a.tif", "--axes", "ZYX", status=1).stderr


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "webp", "avif", "tif"])
def test_orientation(run, orientation, suffix):
    from PIL import ImageOps

    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save("turned.png", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open("turned.png")))
    if suffix == "tif":
        tifffile.imwrite("a.tif", RGB, extratags=[(274, "H", 1, orientation, True)])
    else:
        Image.fromarray(RGB).save(f"a.{suffix}", exif=exif, quality=100)
    run("filter", f"a.{suffix}", "-o", "b.png")
    assert np.abs(read("b.png").astype(int) - expected).mean() < 4


def test_one_scene_in_any_sample_type_gives_the_same_segments(run):
    photo = sample("coffee")[::2, ::2]
    results = []
    for pixels in photo, photo.astype(np.uint16) * 257, (photo / 255).astype(np.float32):
        tifffile.imwrite("a.tif", pixels, photometric="rgb")
        results.append(labels_of(run, "a.tif"))
    assert results[0].max() > 10
    assert all(np.array_equal(result, results[0]) for result in results)


def test_an_edge_in_band_8_alone_is_found(run):
    bands = np.random.default_rng(0).normal(3000, 20, (60, 80, 9)).astype(np.uint16)
    bands[:, 40:, 7] += 600
    tifffile.imwrite("a.tif", bands, photometric="minisblack", planarconfig="contig")
    assert np.array_equal(labels_of(run, "a.tif"), 1 + np.indices((60, 80))[1] // 40)
    assert labels_of(run, "a.tif", "--bands", "1,2,3").max() == 1
    assert "no band 10" in run("filter", "a.tif", "--bands", "10", status=1).stderr


def test_a_wide_profile_is_honoured_and_kept(run):
    wide, profile = awkward.adobe_rgb(RGB)
    Image.fromarray(wide).save("a.png", icc_profile=profile)
    from msimg.image.spaces import RangeSpace

    tagged, plain = (
        RangeSpace("luv", icc_profile=profile).planes(wide[None], None),
        RangeSpace("luv").planes(RGB[None], None),
    )
    assert np.median(np.abs(tagged - plain)[..., :96]) < 0.4
    for suffix in "png", "tif", "jpg", "webp":
        run("filter", "a.png", "-o", f"b.{suffix}")
        assert Image.open(f"b.{suffix}").info["icc_profile"] == profile
        assert np.median(np.abs(iio.imread(f"b.{suffix}").astype(int) - wide)) <= 2


def test_a_grey_profile_and_lab_and_premultiplied_tiffs(run):
    from skimage.color import rgb2lab

    grey = imagecodecs.cms_profile("gray", gamma=1.8)
    Image.fromarray(RGB[..., 1]).save("grey.png", icc_profile=grey)
    assert (
        np.median(np.abs(read(run("filter", "grey.png").stdout.strip()) - RGB[..., 1].astype(int)))
        <= 2
    )
    lab = np.rint(rgb2lab(RGB) * [2.55, 1, 1]).astype(int).astype(np.uint8)
    tifffile.imwrite("lab.tif", lab, photometric="cielab")
    faded = np.dstack([RGB // 2, np.full((64, 96), 128, np.uint8)])
    tifffile.imwrite("faded.tif", faded, photometric="rgb", extrasamples=["assocalpha"])
    for name in "lab.tif", "faded.tif":
        assert (
            np.median(np.abs(read(run("filter", name).stdout.strip())[..., :3] - RGB.astype(int)))
            <= 2
        )


def test_resolution_and_alpha_are_kept_and_camera_data_is_not(run):
    exif = Image.Exif()
    exif[271], exif.get_ifd(0x8825)[2] = "SecretCamera", (51.0, 30.0, 0.0)
    alpha = np.linspace(1, 255, 96).astype(np.uint8) * np.ones((64, 1), np.uint8)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(np.dstack([RGB, alpha])).save(
        "a.png", dpi=(300, 150), exif=exif, icc_profile=profile
    )
    for name in "b.png", "b.tif":
        run("segment", "a.png", "-o", name)
        image = Image.open(name)
        assert np.allclose([float(dots) for dots in image.info["dpi"]], (300, 150), atol=0.1)
        assert np.array_equal(np.asarray(image)[..., 3], alpha)
        assert b"SecretCamera" not in Path(name).read_bytes()
        assert not image.getexif().get_ifd(0x8825)


def write_map(name, bands, **options):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 500_000, 0, -30, 4_600_000)}
    count, height, width = bands.shape
    settings = {"driver": "GTiff", "dtype": bands.dtype, **place, **options}
    with rasterio.open(name, "w", width=width, height=height, count=count, **settings) as file:
        file.write(bands)


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("uint8", 0), ("int16", -9999), ("float32", -3.4e38)]
)
def test_georeferencing_and_no_data_survive(run, dtype, nodata):
    valid = holes((64, 96))
    write_map(
        "a.tif",
        np.where(valid, np.moveaxis(RGB, 2, 0), np.array(nodata, dtype)).astype(dtype),
        nodata=nodata,
    )
    paths = run("segment", "a.tif", "--emit", "mean,labels,overlay,random").stdout.splitlines()
    paths += run("filter", "a.tif").stdout.split() + run("edge", "a.tif", "--soft").stdout.split()
    with rasterio.open("a.tif") as source:
        for path in paths:
            with rasterio.open(path) as result:
                assert (result.crs, result.transform) == (source.crs, source.transform)
                assert np.array_equal(result.read_masks(1) > 0, valid), path
                if "filtered" in path:
                    assert (result.nodata, result.dtypes) == (source.nodata, source.dtypes)


def test_the_bands_scales_and_names_survive_but_not_their_statistics(run):
    write_map("a.tif", np.moveaxis(RGB, 2, 0).astype(np.int16))
    with rasterio.open("a.tif", "r+") as file:
        file.scales, file.descriptions = (0.1, 0.2, 0.3), ("rød", "green", "blue")
        file.update_tags(1, STATISTICS_MEAN=7)
    run("filter", "a.tif")
    with rasterio.open("a_filtered.tif") as result:
        assert (result.scales, result.descriptions[0]) == ((0.1, 0.2, 0.3), "rød")
        assert "STATISTICS_MEAN" not in result.tags(1)


def test_a_valid_result_never_reads_as_no_data(run):
    write_map("a.tif", (np.indices((1, 40, 40)).sum(axis=0) % 2 * 2 - 1).astype(np.int16), nodata=0)
    run("filter", "a.tif", "--space", "raw", "--hr", 10)
    with rasterio.open("a_filtered.tif") as result:
        assert result.read_masks(1).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jp2", {"driver": "JP2OpenJPEG", "QUALITY": 100, "REVERSIBLE": "YES"}),
        ("a.img", {"driver": "HFA"}),
    ],
)
def test_what_gdal_reads(run, name, options):
    import rasterio.shutil

    write_map(name, np.moveaxis(RGB, 2, 0), **options)
    rasterio.shutil.copy(name, "b.vrt", driver="VRT")
    for path in name, "b.vrt":
        assert_segments(labels_of(run, path, "--tile", 50), five_labels())
        with rasterio.open("labels.tif") as result:
            assert (result.crs.to_epsg(), result.transform.c) == (32633, 500_000)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_mask_file(run, suffix):
    valid = holes((64, 96))
    iio.imwrite(f"a.{suffix}", RGB)
    Image.fromarray(valid).save("mask.png")
    assert np.array_equal(labels_of(run, f"a.{suffix}", "--mask", "mask.png") > 0, valid)
    output = run("filter", f"a.{suffix}", "--mask", "mask.png").stdout.strip()
    assert np.array_equal(labels_of(run, output) > 0, valid)
    Image.fromarray(valid[:50]).save("mask.png")
    assert "96 x 50" in run("filter", f"a.{suffix}", "--mask", "mask.png", status=1).stderr


def test_labels_never_wrap_and_are_never_lossy(run):
    np.save("a.npy", np.random.default_rng(0).permutation(90_000).reshape(300, 300))
    flags = "--emit", "labels", "--space", "raw", "--hr", 0.1, "--hs", 1, "--min-size", 1
    for name in "b.png", "b.jpg", "b.webp", "b.bmp":
        assert ".tif" in run("segment", "a.npy", *flags, "-o", name, status=1).stderr
        assert not Path(name).exists()
    run("segment", "a.npy", *flags)
    assert np.array_equal(np.load("a_labels.npy").ravel(), np.arange(1, 90_001))
    iio.imwrite("c.png", RGB)
    run("segment", "c.png", "--emit", "labels", "-o", "c_labels.png")
    assert_segments(read("c_labels.png"), five_labels())


@pytest.mark.parametrize(
    "suffix", ["jpg", "webp", "avif", "bmp", "gif", "ppm", "pam", "npy", "zarr", "nii"]
)
def test_every_output_format_reads_back(run, suffix):
    iio.imwrite("a.png", RGB)
    run("filter", "a.png", "-o", f"b.{suffix}")
    assert_segments(labels_of(run, f"b.{suffix}"), five_labels())


def test_a_format_that_would_lose_depth_or_alpha_says_so(run):
    Path("deep.png").write_bytes(FILES["rgb16.png"])
    Path("clear.png").write_bytes(MASKED["grey_alpha.png"])
    assert "uint16" in run("filter", "deep.png", "-o", "b.webp", status=1).stderr
    assert "transparent" in run("filter", "clear.png", "-o", "b.jpg", status=1).stderr


def test_deep_avif_and_heic_keep_their_depth(run):
    import pillow_heif

    Path("a.avif").write_bytes(
        imagecodecs.avif_encode(quantise(SCENE, 1023), 100, bitspersample=10)
    )
    pillow_heif.from_bytes("RGB;16", (96, 64), quantise(SCENE, 65535).tobytes()).save(
        "b.heic", quality=95
    )
    for name in "a.avif", "b.heic":
        result = read(run("filter", name).stdout.strip())
        assert result.dtype == np.uint16
        assert np.median(np.abs(result / 65535 - SCENE)) < 0.02


def test_a_missing_extra_is_a_failure_with_the_command(run, monkeypatch):
    Path("in").mkdir()
    Path("in/a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    monkeypatch.setitem(__import__("sys").modules, "pillow_heif", None)
    assert "pip install '.[heic]'" in run("filter", "in", status=1).stderr


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_every_frame_of_an_animation_is_processed(run, suffix):
    frames = [Image.fromarray(np.roll(RGB, 9 * i, axis=1)) for i in range(3)]
    frames[0].save(
        f"a.{suffix}",
        save_all=True,
        append_images=frames[1:],
        duration=[70, 900, 200],
        lossless=True,
    )
    run("filter", f"a.{suffix}")
    results = [
        np.asarray(f.convert("RGB")).astype(int)
        for f in ImageSequence.Iterator(Image.open("a_filtered.png"))
    ]
    assert len(results) == 3
    assert all(0.5 < np.abs(result - frame).mean() < 5 for result, frame in zip(results, frames))
    assert [f.info["duration"] for f in ImageSequence.Iterator(Image.open("a_filtered.png"))] == [
        70,
        900,
        200,
    ]
    assert labels_of(run, f"a.{suffix}").shape == (3, 64, 96)


def test_what_neither_fits_nor_tiles_is_refused_from_its_header(run):
    Path("a.png").write_bytes(awkward.raw_png(40_000, 40_000, 2, 0, bytes(100)))
    report = json.loads(run("filter", "a.png", "--memory", "1GB", "--json", status=1).stdout)
    assert "tiled TIFF" in report["error"]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1, 1), (700, 900, 1), (300, 401, 3), (3, 100_000, 3)])
def test_a_png_of_many_strips_is_one_sound_stream(dtype, shape):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    header, *chunks = png_writer._still(pixels)
    assert np.array_equal(
        imagecodecs.png_decode(b"".join([header, *chunks])).reshape(shape), pixels
    )
    stream = b"".join(chunk[8:-4] for chunk in chunks)
    assert len(zlib.decompress(stream)) == pixels.nbytes + len(pixels)  # which checks its sum
