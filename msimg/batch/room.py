"""Whether an image is worked on in memory or in tiles, decided from its header."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from ..engine import threads
from ..engine.memory import in_words
from ..engine.workspace import Workspace
from ..errors import InputError
from ..files import formats
from ..files.reading import Source
from .task import Resources

# In bytes: the process before any work, and for each pixel, a whole image's segments in memory or
# in scratch files. A pixel of a tile in progress takes TILE_PIXEL, and 16 for each band.
PROCESS, SEGMENTS, TILE_PIXEL = 200_000_000, 28, 110
LARGEST_TILE = 1 << 20  # pixels


class Room:
    def __init__(
        self, source: Source, targets: list[Path], segments: bool, resources: Resources
    ) -> None:
        self.source, self.resources, self.folder = source, resources, targets[0].parent
        memory, size, pixels = resources.memory, source.stored.nbytes, math.prod(source.shape[:4])
        per_tile = TILE_PIXEL + 16 * source.shape[4]
        self.scratch = 4 * size + pixels * SEGMENTS * segments
        self.needed = self.scratch + min(pixels, threads.count() * LARGEST_TILE) * per_tile
        self.tiled = bool(resources.tile or (resources.client and resources.alone))
        self.tiled |= not memory.holds(PROCESS + self.needed)
        if not self.tiled:
            return
        suffixes = [formats.suffix_of(target) for target in targets]
        whole = [
            s for s in suffixes if s in (*formats.WRITERS, ".svg") and s not in formats.STREAMED
        ]
        if not memory.holds(PROCESS + 3 * size) and (whole or not source.streams):
            cause = (
                f"{whole[0]} cannot be written in tiles: use --format tif"
                if source.streams
                else ("it cannot be read in tiles: convert it to a tiled TIFF")
            )
            raise InputError(
                f"{source.size_in_words} need {in_words(PROCESS + 3 * size)} of memory, "
                f"but the limit is {in_words(memory.limit)}, and {cause} or raise --memory"
            )
        # Half of the room is for tiles in progress, and half for the tables of the whole image.
        room = (memory.limit - PROCESS) // 2
        self.threads = max(min(threads.count(), room // (per_tile << 16)), 1)
        volume = source.shape[1] > 1 and not source.reading.per_slice
        pixels = min(room // self.threads // per_tile // (4 if volume else 1), LARGEST_TILE)
        self.tile = resources.tile or max(int(pixels ** (1 / 3 if volume else 1 / 2)), 16)
        self.needed = memory.limit

    @contextlib.contextmanager
    def workspace(self) -> Iterator[Workspace]:
        resources = self.resources
        with resources.memory.reserve(self.needed):
            if not self.tiled:
                yield Workspace(resources.progress)
                return
            from ..engine.tiled import tiled_workspace

            with tiled_workspace(
                resources.scratch or self.folder, self.scratch, self.tile, self.threads,
                resources.client, resources.progress,
            ) as workspace:  # fmt: skip
                yield workspace
