"""Finding calls, measuring them, the FM methods, and comparing and drawing contours."""
