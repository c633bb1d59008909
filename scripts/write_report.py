"""Write the study's report."""

from _job import settings, snakemake

from biopitch.io.files import read_json, write_text
from biopitch.io.pages.page import study_report

galleries = [read_json(path) for path in snakemake.input.galleries]
write_text(snakemake.output.report, study_report(settings["study"], settings["notices"], galleries))
