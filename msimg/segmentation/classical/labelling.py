"""From pixels to regions: the components of their links, and a table of those."""

from ...runtime.arrays import Array, Extent
from ...runtime.disjoint_sets import number_sets, unite
from ...runtime.jit import compiled, inlined
from ...runtime.jit.lanes import f32, unsigned

# A pixel's links: it takes part, and it belongs with the pixel before it in x, y or z.
PRESENT, LEFT, ABOVE, BEHIND = 1, 2, 4, 8
# The columns of a table of regions. Its row 0 stands for the masked pixels.
FIRST, SIZE, SUMS = 0, 1, 2
FIXED_POINT = 1024  # values are summed as integers, so that no order of adding can matter


@compiled
def label(links: Array, labels: Array, parent: Array) -> int:
    """Number the linked components from 1 in raster order. Returns their count plus one."""
    depth, height, width = links.shape
    parent[0], count = 0, 1
    for z in range(depth):
        for y in range(height):
            allowed = PRESENT | (ABOVE if y else 0) | (BEHIND if z else 0)
            up, back, current = unsigned(max(y - 1, 0)), unsigned(max(z - 1, 0)), 0
            for x in range(width):
                bits = links[z, y, x] & allowed
                allowed |= LEFT
                above = labels[z, up, x]
                parent[count] = count
                fresh = above if bits & ABOVE else count if bits else 0
                current = current if bits & LEFT else fresh
                count += current == count
                if (bits & ABOVE != 0) & (above != current):
                    current = unite(parent, above, current)
                if bits & BEHIND and labels[back, y, x] != current:
                    current = unite(parent, labels[back, y, x], current)
                labels[z, y, x] = current
    regions = number_sets(parent, count)
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                labels[z, y, x] = parent[unsigned(labels[z, y, x])]
    return regions


@compiled
def tabulate(
    labels: Array, values: Array, extent: Extent, table: Array, edges: Array, channels: int
) -> int:
    """Fill the zeroed table, and list adjacent regions, some repeatedly. Returns the list's length.

    Only pixels of the tile's core are counted; the rest are a rim that belongs to the next tiles.
    """
    depth, height, width = labels.shape
    origin, core, image_shape = extent
    seen = count = 0
    for z in range(depth):
        for y in range(height):
            start = ((origin[0] + z) * image_shape[1] + origin[1] + y) * image_shape[2] + origin[2]
            for x in range(width):
                if labels[z, y, x] > seen:
                    seen = labels[z, y, x]
                    table[seen, FIRST] = start + x
            if z < core[0] and y < core[1]:
                for x in range(core[2]):
                    region = unsigned(labels[z, y, x])
                    table[region, SIZE] += 1
                    for c in range(channels):
                        table[region, SUMS + c] += fixed_point(values[c, z, y, x])
            # Skip a pair that the pixel before, or the row above, has listed already.
            up, back = unsigned(max(y - 1, 0)), unsigned(max(z - 1, 0))
            left = upper_left = back_left = 0
            for x in range(width):
                here, above = labels[z, y, x], labels[z, up, x]
                repeated = (y > 0) & (left == upper_left) & (here == above)
                count = _list_pair(edges, count, here, left, repeated)
                count = _list_pair(
                    edges, count, here, above, (here == left) & (above == upper_left)
                )
                if z:
                    behind = labels[back, y, x]
                    count = _list_pair(
                        edges, count, here, behind, (here == left) & (behind == back_left)
                    )
                    back_left = behind
                left, upper_left = here, above
    return count


@inlined
def fixed_point(value: float) -> int:
    return int(min(max(value, f32(-1e6)), f32(1e6)) * f32(FIXED_POINT))


@inlined
def _list_pair(edges: Array, count: int, a: int, b: int, repeated: bool) -> int:
    edges[unsigned(count), 0], edges[unsigned(count), 1] = a, b
    return count + ((a != b) & (a != 0) & (b != 0) & (not repeated))
