"""The textbook rule, whose linking and rounds also give the hierarchy's starting regions."""
