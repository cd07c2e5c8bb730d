"""What is made of segments: pictures, tables and vectors, listed in one table of kinds."""
