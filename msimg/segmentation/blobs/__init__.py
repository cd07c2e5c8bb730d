"""Round objects on a background, each the basin of one mode."""
