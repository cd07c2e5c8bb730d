"""Smoothing that keeps edges."""

from ..image.masked import MaskedImage
from ..runtime.arrays import BlockArray
from ..runtime.workspace import Workspace
from .modes import ModeFinder
from .settings import FilterSettings


def filter_image(image: MaskedImage, settings: FilterSettings, workspace: Workspace) -> BlockArray:
    finder = ModeFinder(image, settings)
    shape = image.pixels.shape
    return workspace.assemble(
        shape, image.pixels.dtype, finder.filtered, workspace.tiles(shape), share=0.9
    )
