"""The hierarchy of a measurement or a drawing: borders are judged against the noise."""
