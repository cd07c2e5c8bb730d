"""The hierarchy of a photo: fitted odds of an outline, above a floor that keeps what shows."""
