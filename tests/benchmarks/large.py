"""Rasters larger than memory, and polygons beside Orfeo ToolBox. It needs 40 GB of disk."""

import shutil

import numpy as np
import pyogrio
import rasterio

from .common import MSIMG, colour_photos, mosaic, process


def write_scene(path, photos, side, bands=4, dtype=np.uint16):
    """A GeoTIFF of photos. In 16 bits it has a sensor's range and a fourth band."""
    pattern, gain = mosaic(photos, 2048, side), 1 if dtype == np.uint8 else 40
    pattern = np.dstack([pattern, pattern[..., 0] // 2 + pattern[..., 1] // 2])[..., :bands]
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(1, 0, 500_000, 0, -1, 4_600_000)}
    layout = {
        "tiled": True,
        "BIGTIFF": "IF_SAFER",
        "compress": "deflate",
        "zlevel": 1,
        "predictor": 2,
    }
    with rasterio.open(
        path, "w", "GTiff", side, side, bands, dtype=dtype, **place, **layout
    ) as file:
        for top in range(0, side, 2048):
            strip = np.roll(pattern, top // 3, axis=1)[: side - top].astype(dtype) * gain
            file.write(np.moveaxis(strip, 2, 0), window=((top, top + len(strip)), (0, side)))


def main(folder, work):
    photos, scene = colour_photos(folder), work / "scene.tif"
    command = [*MSIMG, "segment", scene, "--hs", 8, "--hr", 8, "--min-size", 50, "--force"]
    write_scene(scene, photos, 1200)
    process([*command, "--emit", "mean,gpkg"], 1)  # compiles
    print("Four bands of uint16, segment --hs 8 --hr 8 --min-size 50")
    for side, limits in (6325, ["16GB", "2GB"]), (20_000, ["2GB"]):
        write_scene(scene, photos, side)
        for memory in limits:
            (took, peak), size = process([*command, "--memory", memory], 1), side**2 / 1e6
            figures = f"{took:7.1f} s{size / took:6.2f} MP/s{peak:7.0f} MB"
            print(f"{size:4.0f} MP, --memory {memory:5}{figures}", flush=True)

    write_scene(scene, photos, 5000, 3, np.uint8)
    if not shutil.which(otb := "otbcli_LargeScaleMeanShift"):
        print("Orfeo ToolBox is not installed")
        return
    settings = ["-spatialr", 8, "-ranger", 16, "-minsize", 50, "-mode.vector.out", work / "otb.shp"]
    theirs, _ = process([otb, "-in", scene, *settings], 1)
    wanted = pyogrio.read_info(work / "otb.shp")["features"]
    print(f"25 MP to polygons, OTB at -ranger 16: {theirs:.1f} s, {wanted} segments")
    for hr in 8, 6, 5, 4, 3, 2:  # until there are about as many
        ours, _ = process([*command, "--hr", hr, "--emit", "gpkg"], 1)
        count = pyogrio.read_info(work / "scene_regions.gpkg")["features"]
        print(f"msimg at --hr {hr}: {ours:.1f} s, {count} segments, {theirs / ours:.1f}x")
        if count > 0.95 * wanted:
            break
