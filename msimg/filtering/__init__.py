"""The mean shift filter: its settings, its window, and its loops on the CPU and the GPU."""
