"""The heights at which a tree is cut. Every cost is on this one scale."""

FINE, MEDIUM, COARSE = -2.8, -1.3, 0.0
HEIGHTS = -6.0, FINE, MEDIUM, COARSE, 1.8  # for detail 1, 0.75, 0.5, 0.25 and 0
BARRED = 1000.0  # the height of a merge that would pass the largest size. No cut takes it
