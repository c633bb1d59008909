"""The output folder of a batch: its tables, corrections and cache, and their formats.

Each recording's calls lie in an ``archive``, which is sealed with a checksum and never changed. The ``catalogue``, an
SQLite file, says which archives make up the results, so one transaction takes the folder from old results to new.
calls.csv and the other outputs are written from these, and can always be written again. Read a folder with
``folder.Results``, and change it with ``writing.Rewrite``.
"""
