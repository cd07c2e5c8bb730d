"""What each command does with one input."""
