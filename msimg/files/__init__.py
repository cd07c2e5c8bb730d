"""Files to images and rasters to files, with a module for each family of formats."""
