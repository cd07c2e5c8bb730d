"""Whether an image is worked on in memory or in tiles, decided from its header."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..files import formats
from ..files.reading import Source
from ..image.noise_space import MOST_COMPONENTS
from ..outputs.kinds import KINDS
from ..runtime import threads
from ..runtime.memory import in_words
from ..runtime.workspace import Workspace
from .task import Resources

# Estimates, in bytes.
PROCESS = 200_000_000  # before any work
SEGMENTS = 28  # for each pixel of a whole image, in memory or in scratch files
UNTILED: dict[str | None, int] = {"blobs": 48, "cut-outs": 40}  # the same, for what needs it whole
FEATURE = 4  # for each of its channels in the noise space
TILE_PIXEL, TILE_BAND = 110, 16  # for each pixel of a tile in progress, and each of its bands
SMALLEST_TILE, LARGEST_TILE = 1 << 16, 1 << 20  # pixels


class MemoryPlan:
    def __init__(
        self, source: Source, targets: dict[str, Path], method: str | None, resources: Resources
    ) -> None:
        """`method` is that of the segments, if there are any."""
        self.resources, self.folder = resources, next(iter(targets.values())).parent
        memory, pixels = resources.memory, math.prod(source.shape[:4])
        per_pixel = TILE_PIXEL + TILE_BAND * source.shape[4]
        features = FEATURE * min(source.shape[4], MOST_COMPONENTS + 1)
        work = UNTILED.get(method, features + SEGMENTS * bool(method))
        self.scratch = 4 * source.nbytes + pixels * work
        self.needed = self.scratch + min(pixels, threads.count() * LARGEST_TILE) * per_pixel
        self.tiled = bool(resources.tile or (resources.client and resources.alone))
        self.tiled &= method not in UNTILED  # which is left to one worker
        self.tiled |= not memory.holds(PROCESS + self.needed)
        if not self.tiled:
            return
        if method in UNTILED:
            raise InputError(
                f"{method} are not found in tiles, and {source.size_in_words} need "
                f"{in_words(PROCESS + self.needed)} of memory, but the limit is "
                f"{in_words(memory.limit)}: crop the image, or allow more"
            )
        _check_whole_copies(source, targets, resources)
        # Half of the memory is for tiles in progress, and half for the tables of the whole image.
        in_progress = (memory.limit - PROCESS) // 2 // per_pixel
        self.concurrent_tiles = max(min(threads.count(), in_progress // SMALLEST_TILE), 1)
        volume = source.shape[1] > 1 and not source.options.per_slice
        pixels = min(in_progress // self.concurrent_tiles // (2 if volume else 1), LARGEST_TILE)
        self.tile = resources.tile or max(int(pixels ** (1 / 3 if volume else 1 / 2)), 16)
        self.needed = memory.limit

    @contextlib.contextmanager
    def workspace(self) -> Iterator[Workspace]:
        resources = self.resources
        with resources.memory.reserve(self.needed):
            if not self.tiled:
                yield Workspace(resources.progress)
                return
            from ..runtime.tiled import TiledWorkspace, scratch_folder

            with scratch_folder(resources.scratch or self.folder, self.scratch) as folder:
                yield TiledWorkspace(
                    resources.progress,
                    self.tile,
                    self.concurrent_tiles,
                    folder=folder,
                    client=resources.client,
                )


def _check_whole_copies(source: Source, targets: dict[str, Path], resources: Resources) -> None:
    """Tiles do not help where a format must be read or written whole."""
    needed = PROCESS + 3 * source.stored.nbytes
    whole = [formats.suffix_of(path) for kind, path in targets.items() if _in_memory(kind, path)]
    if resources.memory.holds(needed) or (source.streams and not whole):
        return
    cause = "it cannot be read in tiles: convert it to a tiled TIFF"
    if source.streams:
        cause = f"{whole[0]} cannot be written in tiles: use --format tif"
    raise InputError(
        f"{source.size_in_words} need {in_words(needed)} of memory, "
        f"but the limit is {in_words(resources.memory.limit)}, and {cause} or raise --memory"
    )


def _in_memory(kind: str, path: Path) -> bool:
    if KINDS[kind].suffix:
        return KINDS[kind].in_memory
    return not formats.WRITABLE[formats.suffix_of(path)].streamed
