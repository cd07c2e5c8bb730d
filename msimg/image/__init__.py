"""The masked image, its statistics, and the range spaces in which its values are compared."""
