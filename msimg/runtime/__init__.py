"""How work runs: boxes, threads, memory, tiles, atomic writes and compiled code."""
