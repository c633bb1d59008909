"""How well the call finder agrees with boxes that people drew."""
