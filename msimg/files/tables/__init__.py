"""Tables as people save them: their numbers in, and the same rows out with a label each."""
