"""The functions for notebooks and scripts."""

import difflib
import functools
import inspect
import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biopitch.analysis.fm import analysis as fm
from biopitch.analysis.fm.settings import Analysis
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound, as_mono
from biopitch.dsp.regrid import on_grid
from biopitch.io.annotations.options import TableOptions
from biopitch.io.clock import read_offset
from biopitch.io.files import StrPath
from biopitch.io.output import frame_table
from biopitch.lab.activity import ActivityChoices, activity_table
from biopitch.lab.batch import TrackRequest, box_source
from biopitch.lab.in_memory import MemoryReader
from biopitch.lab.learning.learn import Learned, learn_model
from biopitch.lab.learning.model_file import require_writable, save_model
from biopitch.lab.notebook import (
    Measured,
    Tables,
    as_pandas_reads,
    as_paths,
    table_paths,
    typed_in_memory,
    what_to_draw,
)
from biopitch.lab.publish import open_up_to_date
from biopitch.lab.worker import load_tracker
from biopitch.results.bout_view import calls_or_bouts
from biopitch.results.folder import Results
from biopitch.results.run_record import TrackSettings
from biopitch.trackers import runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["activity", "fm_frames", "learn", "measure", "plot", "plot_activity", "track", "types"]

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")

_TRACKER_OPTIONS = ("capacity", "decoder", "checkpoint", "floor_hz")
_FEWEST_SAMPLES_PER_FRAME = 4


class UnknownOptionError(InputError, TypeError):
    """A function was given a keyword that it does not have."""


def _names_mistyped_options(
    also: Collection[str] = (),
) -> Callable[[Callable[_Arguments, _Returned]], Callable[_Arguments, _Returned]]:
    """Refuse a keyword that is neither in a function's signature nor in ``also``, and suggest the nearest."""

    def decorate(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
        parameters = inspect.signature(function).parameters.values()
        known = [*(parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD), *also]

        @functools.wraps(function)
        def checked(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Returned:
            if unknown := [name for name in options if name not in known]:
                nearest = difflib.get_close_matches(unknown[0], known, n=1)
                advice = f"did you mean {nearest[0]!r}?" if nearest else f"it takes {', '.join(known)}"
                raise UnknownOptionError(f"biopitch.{function.__name__} has no option {unknown[0]!r}; {advice}")
            return function(*arguments, **options)

        return checked

    return decorate


fm_frames = _names_mistyped_options(also=Analysis.model_fields)(fm.fm_frames)


@_names_mistyped_options()
def measure(
    audio: StrPath | Sequence[StrPath] | ArrayLike | tuple[ArrayLike, float],
    sample_rate: float | None = None,
    *,
    selections: Tables = None,
    inside: Tables = None,
    all_covered: bool = False,
    clips: bool = False,
    like: Tables = None,
    model: StrPath | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    channel: int | None = None,
    time_expansion: float | None = None,
    metadata: StrPath | pd.DataFrame | None = None,
    times_from_names: bool = False,
    contours: StrPath | Sequence[StrPath] = (),
    resolution_s: float | None = None,
    bout_gap_s: float | None = None,
    bout_above_db: float | None = None,
    tracker: StrPath = "biopitch",
    slowdown: float | None = None,
    columns: Mapping[str, str] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    time_unit: Literal["s", "ms"] | None = None,
    frequency_unit: Literal["Hz", "kHz"] | None = None,
    table_units: Literal["real", "played"] | None = None,
    first_channel: Literal[0, 1] | None = None,
    tier: str | None = None,
) -> Measured:
    """Find, track and measure the calls in recordings, exactly as ``biopitch track`` does.

    It runs on one core and keeps no file. For a large batch use the command, which resumes and uses every core.

    Parameters
    ----------
    audio : path, list of paths, or array of shape (n,) or (n, channels)
        Recordings, folders of them, or samples. Samples appear in the tables as the file ``samples.wav``.
    sample_rate : float, in Hz
        For samples only. They may also come as one pair, as ``soundfile.read`` and ``librosa.load`` return them.
    selections : path, list of paths or DataFrame
        Boxes to measure, in place of finding the calls. A DataFrame needs ``begin_s`` and ``end_s``, and may have
        ``file``, ``selection``, ``low_hz``, ``high_hz``, ``channel`` and columns of your own.
    inside : path, list of paths or DataFrame
        Find calls only in these spans, such as BirdNET's detections. Each call takes its span's columns.
    all_covered : bool
        A recording that those tables leave out was searched, and has no calls. Otherwise it is left out too.
    clips : bool
        Take each recording as one call.
    like : path, list of paths or DataFrame
        Find calls like the few that are boxed here.
    model : path
        What `learn` or ``biopitch learn`` wrote. It finds only the calls that you want, or labels them, or both.
    fmin, fmax : float, in Hz
        Limits on F0, and on the search for calls.
    channel : int
        Use only this channel, counted from 1. By default every channel is searched.
    time_expansion : float
        The factor by which the audio is slowed, where its files do not state it. Results are in real units.
    metadata : path or DataFrame
        A table with a ``file`` column, whose other columns join the calls. ``start_time`` sets a recording's clock.
    times_from_names : bool
        Take start times from the files' names, not from their headers.
    contours : path or list of paths
        PitchTiers edited in Praat, to measure in place of the tracker's contours.
    resolution_s : float, in seconds
        The time resolution of slopes, inflections and F0 extremes. By default it follows each call.
    bout_gap_s : float, in seconds
        A longer gap begins a new bout. By default it lies in the trough of the gaps' distribution, or else is 1.
    bout_above_db : float, in decibels
        Found calls with less ``above_background_db``, such as those of distant animals, are in no bout.
    tracker, slowdown
        As for `track`.
    columns, decimal, time_unit, frequency_unit, table_units, first_channel, tier
        Settle a table that can be read two ways; its failed rows name the one needed. ``columns`` gives the
        heading for a role, as in ``{"low": "F1"}``.

    Returns
    -------
    Measured
        ``calls``, ``bouts``, ``contours`` and ``recordings`` are the command's tables as DataFrames. ``methods`` is
        a paragraph for a paper, and ``notes`` says how tables were understood.

    Warns
    -----
    UserWarning
        If any row failed. Its ``reason`` says why.

    See Also
    --------
    plot : Draw the result.
    track : One contour for a whole sound, without calls or measures.

    Examples
    --------
    >>> time = np.arange(48_000) / 48_000
    >>> whistle = 0.3 * np.sin(2 * np.pi * 3000 * time) * (np.abs(time - 0.5) < 0.2)
    >>> noise = 0.003 * np.random.default_rng(0).standard_normal(len(time))
    >>> calls = measure(whistle + noise, 48_000).calls
    >>> calls["f0_median_hz"].round(-2).tolist(), calls["duration_s"].round(1).tolist()
    ([3000.0], [0.4])
    """
    if isinstance(audio, tuple) and len(audio) == 2 and sample_rate is None and not _is_path(audio[1]):
        audio, sample_rate = cast("tuple[ArrayLike, float]", audio)
    reader = MemoryReader()
    if _is_path(audio) or (isinstance(audio, list | tuple) and all(map(_is_path, audio))):
        if sample_rate is not None:
            raise InputError("files state their own sample_rate; give a table as selections=")
        paths = as_paths(cast("StrPath | Sequence[StrPath]", audio))
    elif sample_rate is None:
        raise InputError("samples need a sample_rate")
    else:
        paths = [reader.add_samples(cast("ArrayLike", audio), sample_rate)]

    boxes = box_source(has_selections=selections is not None, has_like=like is not None, clips=clips)
    settings = TrackSettings(
        tracker=os.fspath(tracker),
        boxes=boxes,
        fmin=fmin,
        fmax=fmax,
        slowdown=slowdown,
        time_expansion=time_expansion,
        resolution_s=resolution_s,
        bout_gap_s=bout_gap_s,
        bout_above_db=bout_above_db,
        channel=channel,
    )
    table_options = TableOptions(
        decimal=decimal,
        time_unit=time_unit,
        frequency_unit=frequency_unit,
        table_units=table_units,
        first_channel=first_channel,
        columns=columns or {},
        tier=tier,
    )
    request = TrackRequest(
        paths,
        settings,
        selections=table_paths(reader, "selections", selections),
        inside=table_paths(reader, "inside", inside),
        all_covered=all_covered,
        like=table_paths(reader, "like", like),
        model=None if model is None else as_paths(model)[0],
        table_options=table_options,
        metadata=None if metadata is None else table_paths(reader, "metadata", metadata)[0],
        times_from_names=times_from_names,
        contours=as_paths(contours),
    )
    return Measured(request, reader)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


@_names_mistyped_options()
def plot(
    result: Measured | StrPath,
    selection: int | str | None = None,
    ax: "Axes | None" = None,
    *,
    file: str | None = None,
    bouts: bool = False,
) -> "Axes":
    """Draw a call's spectrogram, with its F0 contour over it.

    Parameters
    ----------
    result : Measured or path
        What `measure` returned, or a folder that ``biopitch track`` wrote.
    selection : int or str
        The call, as the ``selection`` column names it. By default, the whole recording with all its contours.
    ax : matplotlib.axes.Axes
        Where to draw. By default, in a new figure.
    file : str
        The recording, as the ``file`` column names it. It is needed where there are several.
    bouts : bool
        Draw a bout, whose number ``selection`` then is.

    Returns
    -------
    matplotlib.axes.Axes
        Its data are in real seconds and hertz, whichever units label the ticks.

    See Also
    --------
    measure : Find and measure the calls.

    Examples
    --------
    >>> hoot = np.pad(np.sin(2 * np.pi * 400 * np.arange(4000) / 8000), 4000)
    >>> axes = plot(measure(hoot, 8000), selection=1)
    >>> axes.get_xlabel().startswith("Time")
    True
    """
    from biopitch.analysis.drawing.call import draw_call  # matplotlib is slow to import

    return draw_call(*what_to_draw(calls_or_bouts(_results_of(result), bouts=bouts), file, selection), ax)


def _results_of(result: Measured | StrPath) -> Results:
    return result.results if isinstance(result, Measured) else open_up_to_date(result)


@_names_mistyped_options()
def activity(
    result: Measured | StrPath,
    *,
    by: str | None = None,
    bouts: bool = False,
    min_calls: int = 1,
    position: tuple[float, float] | None = None,
    utc_offset: str | None = None,
) -> pd.DataFrame:
    """Count calls per recorded hour, by date and hour of the day, as ``biopitch plot --activity`` does.

    Parameters
    ----------
    result : Measured or path
        What `measure` returned, or a folder that ``biopitch track`` wrote.
    by : str
        Count each value of this column apart, or each ``folder`` of recordings.
    bouts, min_calls
        Count the bouts of at least so many calls, in place of calls.
    position : (latitude, longitude)
        For sunrise and sunset, in degrees north and east. By default, that of the metadata or the recorders.
    utc_offset : str
        Such as ``+01:00``: the clock of the table, and of any recording that states none.

    Returns
    -------
    pandas.DataFrame
        A row for each hour of which any was recorded: ``date``, ``hour``, ``recorded_s``, ``n_calls``,
        ``calls_per_hour``, ``sunrise`` and ``sunset``.

    Warns
    -----
    UserWarning
        With what the command would print, such as that recordings without a start time are left out.

    See Also
    --------
    plot_activity : Draw the table.
    """
    choices = ActivityChoices(by, position, read_offset(utc_offset) if utc_offset else None)
    table, notices = activity_table(calls_or_bouts(_results_of(result), bouts=bouts, min_calls=min_calls), choices)
    if notices:
        warnings.warn(" ".join(notices), stacklevel=3)
    return table.mask(table == "")


def plot_activity(table: pd.DataFrame) -> "Figure":
    """Draw what `activity` returned, or some of its rows, as ``biopitch plot --activity`` does."""
    from biopitch.analysis.drawing.activity import activity_figure
    from biopitch.analysis.drawing.style import journal_style

    with journal_style():
        return activity_figure(table)


@_names_mistyped_options()
def learn(result: Measured | StrPath, out: StrPath, *, label: str | None = None, all_marked: bool = False) -> Learned:
    """Learn which calls you want and how you cut them, or their labels, exactly as ``biopitch learn`` does.

    Parameters
    ----------
    result : Measured or path
        What `measure` returned, or a folder that ``biopitch track`` wrote and you have reviewed.
    out : path
        The model to write, ending in ``.model``. Give it to `measure` as ``model``.
    label : str
        Learn this column of yours: a call type, an individual, a species. Rows where it is empty are unlabelled.
    all_marked : bool
        The boxes are all the calls in their recordings, so the rest is not wanted.

    Returns
    -------
    Learned
        ``methods`` says what it learned from and how often it errs, and ``confusion`` which labels it mixes up.
    """
    (path,) = as_paths(out)
    require_writable(path)
    learned = learn_model(_results_of(result), label, all_marked=all_marked)
    save_model(path, learned.model)
    return learned


@_names_mistyped_options()
def types(result: Measured | StrPath, *, fewest: int | None = None, replace: bool = False) -> pd.DataFrame:
    """Sort calls into types without labels, exactly as ``biopitch types`` does.

    Parameters
    ----------
    result : Measured or path
        What `measure` returned; or a folder that ``biopitch track`` wrote, whose tables then get the types too.
    fewest : int
        The fewest calls of a type. By default 5, and more among many calls.
    replace : bool
        Sort a folder anew, even if that drops your names and corrections of types.

    Returns
    -------
    pandas.DataFrame
        The calls, with the column ``call_type``. It is missing for a call that is unlike every type.
    """
    if fewest is not None and fewest < 2:
        raise InputError(f"fewest must be 2 or more, not {fewest}")
    if isinstance(result, Measured):
        return typed_in_memory(result.results, fewest)
    from biopitch.lab.learning.catalogue import write_types  # matplotlib is slow to import

    return as_pandas_reads(write_types(as_paths(result)[0], None, fewest, may_replace=replace).results.calls)


@_names_mistyped_options(also=_TRACKER_OPTIONS)
def track(
    samples: ArrayLike,
    sample_rate: float,
    *,
    tracker: StrPath = "biopitch",
    slowdown: float | None = None,
    step_s: float | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    **options: str | float,
) -> pd.DataFrame:
    """Track the fundamental frequency of whatever is most prominent at each moment of a sound.

    Parameters
    ----------
    samples : array of shape (n,) or (n, channels)
        Of several channels, the loudest is used.
    sample_rate : float, in Hz
        Any rate.
    tracker : str or path
        ``biopitch``, ``praat``, ``pyin``, ``crepe-music``, ``pesto-music``, ``basic-pitch``,
        ``swift-f0``, or the path of a model that a study trained.
    slowdown : float
        The factor by which the audio is slowed for the tracker. By default it is chosen
        to bring the call into the tracker's range. ``biopitch`` needs none.
    step_s : float, in seconds
        Time between frames. By default it follows the call's time scale.
    fmin, fmax : float, in Hz
        Limits on F0.
    **options
        For CREPE, ``capacity`` (``full``, ``tiny``) and ``decoder`` (``weighted``, ``argmax``,
        ``viterbi``); for PESTO, ``checkpoint`` (``mir-1k_g7``, ``mir-1k``); for Praat, ``floor_hz``.

    Returns
    -------
    pandas.DataFrame
        Evenly spaced frames in true seconds and hertz: ``time_s``, ``f0_hz`` (NaN where
        unvoiced), ``candidate_hz`` (the best guess regardless) and ``confidence``.
        ``attrs["reliability"]`` is the expected pitch accuracy.

    See Also
    --------
    measure : A row and a contour for each call.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 40_000 * np.arange(25_000) / 250_000)
    >>> round(track(tone, 250_000)["f0_hz"].median() / 1000)
    40
    """
    hints = Hints(fmin, fmax, slowdown, step_s)
    sound = Sound.from_samples(as_mono(samples, sample_rate), sample_rate)
    voice = runner.track(load_tracker(os.fspath(tracker), **options), sound, None, hints).voice
    table = frame_table(_evenly_spaced(voice.contour, sound))
    table.attrs["reliability"] = voice.reliability
    return table


def _evenly_spaced(contour: Contour, sound: Sound) -> Contour:
    """The contour at its finest step, where its steps differ."""
    steps_s = np.diff(contour.time_s)
    if len(steps_s) == 0 or np.allclose(steps_s, steps_s[0], rtol=1e-6, atol=0):
        return contour
    step_s = max(steps_s.min(), _FEWEST_SAMPLES_PER_FRAME / sound.rate)
    return on_grid(contour, np.arange(0, sound.duration_s, step_s))
