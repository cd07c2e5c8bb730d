"""A matrix times many pixels. BLAS would round a pixel differently in blocks of other shapes."""

import numpy as np

from ..runtime.arrays import Array
from ..runtime.jit import compiled


def project(matrix: Array, planes: Array) -> Array:
    """`matrix @ planes`, in float32."""
    result = np.zeros((len(matrix), planes.shape[1]), np.float32)
    matrix, planes = (np.ascontiguousarray(array, np.float32) for array in (matrix, planes))
    _accumulate(matrix, planes, result)
    return result


@compiled
def _accumulate(matrix: Array, planes: Array, result: Array) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            factor = matrix[row, column]
            for pixel in range(planes.shape[1]):
                result[row, pixel] += factor * planes[column, pixel]
