"""The ``services`` section."""

from pydantic import Field

from biopitch.study.config.common import Section


class Services(Section):
    dryad: str = "https://datadryad.org"
    xeno_canto: str = "https://xeno-canto.org"
    figshare: str = "https://api.figshare.com"
    github_raw: str = "https://raw.githubusercontent.com"
    scores_folder: str = "paper_experiments/scores"
    """Where the score tables lie in the authors' repository."""
    xeno_canto_key_for_audio: bool = False
    """Send the key with requests for audio too."""
    retries: int = Field(5, ge=0)
    backoff_s: float = Field(2, ge=0)
    """First wait before a retry; it doubles each time."""
    pause_s: float = Field(1, ge=0)
    """Least time between requests."""
    max_wait_s: float = Field(3700, ge=0)
    """Stop rather than wait longer than this for a rate limit to end."""
