"""Annotation formats, and pairing them with recordings.

Each format's module has a ``read`` that returns an ``Annotation``, or None if the file is not its kind.
"""
