"""NAME.model: a zip file that holds one JSON document. docs/learning.md describes it for users."""

import zipfile
import zlib
from pathlib import Path
from typing import Final, Literal

import numpy as np
import pandas as pd
from pydantic import ValidationError

from biopitch.analysis.learning.cutter import N_INPUTS
from biopitch.analysis.learning.detector import Detector
from biopitch.analysis.learning.labeller import LABELLER_NEEDS, Labeller
from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.learning.stored import Stored
from biopitch.analysis.learning.validation import DetectorScore, LabellerScore
from biopitch.core.errors import InputError
from biopitch.io.files import atomic_write

FORMAT_NAME: Final = "biopitch model"
FORMAT_VERSION = 1

_DOCUMENT = "model.json"
_MOST_BYTES = 2**27  # unpacked; a model of a hundred labels takes a fiftieth of this


class _Header(Stored):
    format: Literal["biopitch model"]
    version: int


class Model(_Header):
    made_by: str  # the release
    detector: Detector | None = None
    detector_score: DetectorScore | None = None
    about_detector: str = ""  # sentences for methods.txt, on what it learned from and how well
    column: str = ""  # whose labels it gives
    is_callers: bool = False  # such as a species: two share no bout, as two types of call do
    labeller: Labeller | None = None
    labeller_score: LabellerScore | None = None
    about_labeller: str = ""


def require_writable(path: Path) -> None:
    """Only a model is replaced by another."""
    if path.suffix != ".model":
        raise InputError(f"--out must end in .model, which {path.name} does not")
    if path.exists():
        try:
            _read_document(path)
        except InputError:
            raise InputError(f"{path} exists, and is no model of biopitch's. Choose another --out.") from None


def save_model(path: Path, model: Model) -> None:
    with atomic_write(path) as partial, zipfile.ZipFile(partial, "w") as members:
        # A bare ZipInfo has a fixed date, so that the same labels give the same bytes.
        members.writestr(zipfile.ZipInfo(_DOCUMENT), model.model_dump_json(), zipfile.ZIP_DEFLATED)


def load_model(path: Path) -> Model:
    document = _read_document(path)
    try:
        if (version := _Header.model_validate_json(document).version) > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, which needs a newer biopitch")
        model = Model.model_validate_json(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    try:
        _try_out(model)
    except (ValueError, IndexError, ZeroDivisionError):
        raise InputError(f"{path} is damaged: its parts do not fit together") from None
    return model


def _try_out(model: Model) -> None:
    """Apply each part once, so that a fault shows now and not after hours of tracking."""
    if detector := model.detector:
        detector.classifier.probability(detector.classifier.known[:1])
        np.ones(N_INPUTS) @ detector.cutter.coefficients
    if labeller := model.labeller:
        call = {"file": "", "status": "ok", "begin_s": 0.0, "end_s": 1.0, PATCH: labeller.examples[0].patch}
        labeller.label(pd.DataFrame([dict.fromkeys(LABELLER_NEEDS, 1.0) | call]))
        np.ones(len(labeller.labels)) @ labeller.biases


def _read_document(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"--model: no such file: {path}")
    try:
        with zipfile.ZipFile(path) as members:
            if members.getinfo(_DOCUMENT).file_size > _MOST_BYTES:
                raise InputError(f"{path} unpacks to over {_MOST_BYTES // 2**20} MB, which no model does")
            return members.read(_DOCUMENT)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, RuntimeError, OSError):
        raise InputError(f"{path} is damaged, or is not a model that biopitch learn wrote") from None
