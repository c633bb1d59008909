"""The name under which ``lab.compare`` knows the ledger."""

from biopitch.results.ledger import OutputFolder

__all__ = ["OutputFolder"]
