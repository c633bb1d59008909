"""The old home of ``on_grid``, until its users import it from ``dsp.regrid``."""

from biopitch.dsp.regrid import on_grid

__all__ = ["on_grid"]
