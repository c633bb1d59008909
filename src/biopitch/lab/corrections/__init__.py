"""What people decided about calls: the file that holds it, and how it reaches the results."""
