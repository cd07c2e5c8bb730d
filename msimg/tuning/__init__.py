"""The search for stable bandwidths, and its contact sheet."""
