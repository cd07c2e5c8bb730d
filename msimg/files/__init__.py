"""Files to scenes and results to files, with a module for each family of formats."""
