"""From modes to segments. Each stage works on tiles, and none depends on where they are cut."""
