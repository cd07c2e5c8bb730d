"""One self-contained page for exploring the levels. It only draws what is computed here."""
