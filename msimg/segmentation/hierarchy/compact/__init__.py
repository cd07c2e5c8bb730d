"""Segments of bounded size: superpixels, and the pieces of regions that are too large."""
