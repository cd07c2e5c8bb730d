"""What is measured of each segment: its bands, its geometry and its convex hull."""
