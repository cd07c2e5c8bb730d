"""Choosing one object from points, scribbles or a box, or as the main subject."""
