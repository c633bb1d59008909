"""A lab's commands: their options, and what they print."""
