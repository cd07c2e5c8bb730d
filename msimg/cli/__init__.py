"""The commands. Only this package prints or exits, and it loads NumPy only once one runs."""
