"""Audio, tables and annotations as people save them, and files written whole or not at all."""
