"""Borders as curves: chains of pixel sides, where they truly lie, and Béziers fitted there."""
