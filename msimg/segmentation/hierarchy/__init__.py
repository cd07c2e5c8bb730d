"""The hierarchy: starting regions, the evidence about them, a merge's cost, and the tree."""
