"""The rings that bound each face-connected piece of a flat label image."""

from ..runtime.arrays import Array
from ..runtime.jit import compiled


@compiled
def trace(pieces: Array, labels: Array, visited: Array, points: Array, rings: Array) -> int:
    """List rings as corners (x, y), and as (piece, end in `points`). Returns how many rings.

    Both images have a border of one pixel: 0 in `pieces`, and the true neighbours in `labels`.
    A ring has a corner wherever it turns or its neighbour changes, so that two rings describe
    their common border by the same points. A piece's first ring is its outer one. Where a piece
    touches itself at a corner the ring crosses over, which keeps every ring simple.
    """
    count = length = 0
    for top in range(1, pieces.shape[0] - 1):
        for left in range(1, pieces.shape[1] - 1):
            piece = pieces[top, left]
            if not piece or pieces[top - 1, left] == piece or visited[top, left]:
                continue
            # Walk with the piece on the right hand, starting east along this pixel's top.
            y, x, dy, dx = top, left, 0, 1
            while True:
                visited[y, x] |= dx == 1
                beside = labels[y - dx, x + dy]
                corner = x + ((dx + dy + 1) >> 1) - 1, y + ((dy - dx + 1) >> 1) - 1
                turned = True
                if pieces[y + dy - dx, x + dx + dy] == piece:
                    y, x, dy, dx = y + dy - dx, x + dx + dy, -dx, dy
                elif pieces[y + dy, x + dx] == piece:
                    y, x, turned = y + dy, x + dx, False
                else:
                    dy, dx = dx, -dy
                if turned or labels[y - dx, x + dy] != beside:
                    points[length, 0], points[length, 1] = corner
                    length += 1
                if y == top and x == left and dx == 1:
                    break
            rings[count, 0], rings[count, 1] = piece, length
            count += 1
    return count
