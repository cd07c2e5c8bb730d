"""Inputs to planned jobs to results: everything that a command does, short of printing."""
