"""Write the study's report."""

from _job import settings, snakemake

from biopitch.io.files import read_json, write_text
from biopitch.study.report import Chapter, study_report

chapters = [Chapter(**read_json(path)) for path in snakemake.input.galleries]
write_text(snakemake.output.report, study_report(settings["study"], settings["notices"], chapters))
