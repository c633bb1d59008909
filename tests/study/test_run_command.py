"""What ``biopitch run`` checks before Snakemake starts."""

import pytest
from typer.testing import CliRunner

from biopitch.cli import app


@pytest.mark.parametrize("arguments", [["--configfile", "stduy.yaml"], ["--configfile=stduy.yaml"]])
def test_a_mistyped_config_is_named_without_a_traceback(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["run", "-n", *arguments])
    assert result.exit_code == 2
    assert "no such file: stduy.yaml" in result.output
