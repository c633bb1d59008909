"""Pair annotation files with recordings: the one way from files to calls, for a lab's batch and a study alike."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from biopitch.core.errors import InputError, describe, is_machine_failure
from biopitch.io.annotations import pitchtier
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.matching import Claim, Match, Recordings
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.annotations.registry import NotAnAnnotationError, read_annotation
from biopitch.io.annotations.settling import Facts, settle
from biopitch.io.audio import Recording
from biopitch.io.calls import Call, box_fault
from biopitch.io.files import printable
from biopitch.io.numbers import is_number

_SIDE_FILES = ("_spec_features.csv", "_cnn_features.csv")  # batdetect2 writes these, without times, beside its tables


@dataclass
class Item:
    """A recording and its calls in true units; or, without a ``path``, a table or rows that found no recording."""

    file: str
    path: str = ""
    calls: list[Call] | None = None  # None if no table is about this recording
    time_expansion: float = 1.0
    problem: str = ""
    table: str = ""  # that is at fault


@dataclass
class Inputs:
    items: list[Item] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def problems(self) -> Iterator[str]:
        for item in self.items:
            if item.problem:
                yield item.problem
            else:
                failed = (call for call in item.calls or () if call.problem)
                yield from (f"{item.file}, selection {call.selection}: {call.problem}" for call in failed)


@dataclass
class Pairing:
    """Recordings and tables, each by the name that results give it.

    A study reads only the ``wanted`` recordings, takes PitchTiers as labels, and lets failures of the machine pass.
    """

    audio: Mapping[str, Path]
    tables: Mapping[str, Path]
    time_expansion: float | None = None
    options: TableOptions = NO_OPTIONS
    wanted: Callable[[str], bool] = lambda file: True
    is_study: bool = False
    named: Collection[Path] = ()  # tables that were asked for by name, and so are never passed over
    already_read: Mapping[Path, Annotation] = field(default_factory=dict)  # tables that are no files, as DataFrames
    open_recording: Callable[[Path, float | None], Recording] = Recording  # takes a time expansion too
    are_spans: bool = False  # a detector's windows, of which the last may run past the recording's end
    all_covered: bool = False  # a recording that no table names has no calls

    def __post_init__(self) -> None:
        self._recordings = Recordings(self.audio)
        self._calls: dict[str, list[Call]] = {}
        self._strays: list[Item] = []
        self._facts: dict[str, Facts | None] = {}
        self._length_s: dict[str, float] = {}  # where it is known without decoding
        self._problems: dict[str, str] = {}
        self._stated_expansions: dict[str, float] = {}
        self._notices: dict[str, list[str]] = defaultdict(list)  # the files that each is about
        self.spoilt: set[str] = set()  # recordings whose own table cannot be read

    def run(self) -> Inputs:
        """An item for each wanted recording, and for whatever could not be paired; in the order of their names."""
        annotations = dict(self._read_tables())
        matches = self._match(annotations)
        for name, annotation in annotations.items():
            self._place(name, annotation, matches)
        items = [self._item(file) for file in self.audio if self.wanted(file)]
        notices = [_notice(text, names) for text, names in self._notices.items()]
        return Inputs(sorted([*self._strays, *items], key=lambda item: item.file), notices)

    def _reason(self, error: Exception) -> str:
        # A table that a drive fails to give is reported as bad input, with the drive's error as its cause.
        if self.is_study and isinstance(error.__cause__, OSError):
            raise error.__cause__
        if self.is_study and is_machine_failure(error):
            raise error
        return describe(error)

    def _refuse(self, table: str, problem: str) -> None:
        self._strays.append(Item(table, problem=problem, table=table))
        claim = Claim(table, self.tables[table], "")
        self.spoilt.add(self._recordings.match([claim])[claim].file)

    def _read_tables(self) -> Iterator[tuple[str, Annotation]]:
        for name, path in self.tables.items():
            try:
                annotation = self.already_read.get(path) or read_annotation(path, self.options)
            except (InputError, OSError) as error:
                is_alone = len(self.tables) == 1 and not self.is_study
                is_meant = is_alone or path in self.named or self._recordings.named_like(name)
                is_side_file = name.endswith(_SIDE_FILES) and not is_alone
                if is_side_file or (isinstance(error, NotAnAnnotationError) and not is_meant):
                    self._notices["ignored, since it is not a selection table"].append(name)
                else:
                    self._refuse(name, self._reason(error).replace(path.name, name, 1))
                continue
            if annotation.kind == pitchtier.KIND and not self.is_study:
                self._notices["a contour and not a box, so it is ignored; to measure it, give it to --contours"].append(
                    name
                )
            else:
                yield name, annotation

    def _claims(self, name: str, annotation: Annotation) -> list[Claim]:
        """What each call refers to, then each recording without calls; for a table without rows, what its name does."""
        files = [*(call.file for call in annotation.calls), *annotation.files_without_calls]
        return [Claim(name, self.tables[name], file) for file in files or [""]]

    def _match(self, annotations: Mapping[str, Annotation]) -> dict[Claim, Match]:
        claims = (claim for name, annotation in annotations.items() for claim in self._claims(name, annotation))
        matches = self._recordings.match(claims)
        if len(self.audio) == len(self.tables) == len(matches) == 1 and not self.is_study:
            (claim,), (file,) = matches, self.audio
            if not claim.named and not matches[claim].file:
                matches[claim] = self._only_pair(annotations[claim.table], claim.table, file)
        return matches

    def _only_pair(self, annotation: Annotation, table: str, file: str) -> Match:
        """One table and one recording belong together, unless some column seems to name this one among others."""
        for heading in annotation.calls[0].columns if annotation.calls and "file" not in self.options.columns else ():
            cells = {call.columns.get(heading, "") for call in annotation.calls}
            if len(cells) > 1 and any(self._recordings.named(cell) and not is_number(cell) for cell in cells):
                remedy = f'give --column "file={heading}" if so, and --column file= if not'
                return Match("", f"{table}: {heading!r} may name recordings; {remedy}")
        self._notices[f"used for {file}, the only recording, though it does not name it"].append(table)
        return Match(file)

    def _place(self, name: str, annotation: Annotation, matches: Mapping[Claim, Match]) -> None:
        """Give a table's calls to their recordings, in true units."""
        claimed = [matches[claim] for claim in self._claims(name, annotation)]
        found, without_calls = claimed[: len(annotation.calls)], claimed[len(annotation.calls) :]
        for match in without_calls:
            self._calls.setdefault(match.file, [])
        if not annotation.calls:
            return
        rows = list(zip(annotation.calls, found, strict=True))
        stated = annotation.time_expansions
        expansions = {match.file or call.file: stated[call.file] for call, match in rows if call.file in stated}
        self._stated_expansions |= expansions
        calls = [replace(call, file=match.file or call.file, table=name) for call, match in rows]
        paired = {match.file for match in found if match.file}
        if any(map(self.wanted, [*paired, name, *self._recordings.named_like(name)])):  # wherever it may be reported
            try:
                annotation = settle(
                    replace(annotation, calls=calls, time_expansions=expansions),
                    lambda file: self._facts_of(file) if file in paired else None,
                    self.options,
                )
            except InputError as error:
                self._refuse(name, f"{name}: {error}")
                self.spoilt |= paired
                return
            calls = annotation.calls

        lost: dict[tuple[str, str], list[Call]] = defaultdict(list)
        for call, match in zip(calls, found, strict=True):
            if match.file:
                self._calls.setdefault(match.file, []).append(call)
            else:  # the reason is the row's own if its file cell is empty
                lost[call.file or name, match.problem if call.file else call.problem or match.problem].append(call)
        self._strays += [Item(file, calls=rows, problem=why, table=name) for (file, why), rows in lost.items()]
        self._describe(name, annotation, found)

    def _describe(self, name: str, annotation: Annotation, matches: list[Match]) -> None:
        reading = annotation.reading
        if not any(clause.startswith("recording from") for clause in reading):
            reading = ("recording from the file's own name", *reading)
        self._notices[f"read as {_with_article(annotation.kind)}: {'; '.join(reading)}"].append(name)
        for warning in annotation.warnings:
            self._notices[warning].append(name)
        if any(match.by_name_alone for match in matches):
            self._notices["paired by file name alone, since its folder matches no recording's"].append(name)

    def _open(self, file: str) -> Recording:
        return self.open_recording(self.audio[file], self.time_expansion or self._stated_expansions.get(file))

    def _facts_of(self, file: str) -> Facts | None:
        if file not in self._facts:
            self._facts[file] = None
            try:
                if printable(str(self.audio[file])) != str(self.audio[file]):
                    raise InputError(f"{self.audio[file].name}: its name is not UTF-8; rename it")
                recording = self._open(file)
            except (InputError, OSError) as error:
                self._problems[file] = printable(self._reason(error).replace(self.audio[file].name, file, 1))
                return None
            self._length_s[file] = recording.duration_s if recording.length_is_cheap else math.inf
            duration_s = cache(lambda: self._open(file).duration_s)
            self._facts[file] = Facts(recording.rate, recording.channels, recording.time_expansion, duration_s)
            self._note_expansion(file, recording.time_expansion)
        return self._facts[file]

    def _note_expansion(self, file: str, factor: float) -> None:
        if self.time_expansion and factor != self.time_expansion:
            self._notices[f"its metadata gives a time expansion of {factor:g}, so --time-expansion is not used"].append(
                file
            )
        elif not self.time_expansion and factor != 1:
            self._notices[f"time-expanded {factor:g} times; results are in real seconds and hertz"].append(file)

    def _item(self, file: str) -> Item:
        calls = self._calls.get(file, [] if self.all_covered and file not in self.spoilt else None)
        if self.tables and calls is None and not self.is_study:  # it will not be measured, so it need not be opened
            return Item(file, str(self.audio[file]), calls)
        facts = self._facts_of(file)
        path = printable(str(self.audio[file]))
        if facts is None:
            return Item(file, path, calls, problem=self._problems[file])
        checked = None if calls is None else [self._checked(call, facts) for call in calls]
        return Item(file, path, checked, facts.time_expansion)

    def _checked(self, call: Call, facts: Facts) -> Call:
        """The call with its problem, if it has one, and with one channel if it was drawn across some."""
        if call.problem or not call.is_drawn:
            return call
        problem = box_fault(call.box, math.inf if self.are_spans else self._length_s[call.file], facts.rate)
        if (channel := max([call.box.channel or 1, *call.channels])) > facts.channels:
            problem = problem or f"no channel {channel}; the recording has {facts.channels}"
        if problem or self.are_spans or not call.channels or len(call.channels) == facts.channels:
            return replace(call, problem=problem)
        try:
            channel = self._open(call.file).channel_for(call.box, among=call.channels)
        except (InputError, OSError) as error:
            return replace(call, problem=self._reason(error))
        return replace(call, box=replace(call.box, channel=channel))


def _with_article(kind: str) -> str:
    return f"an {kind}" if kind[0] in "AEIOU" else f"a {kind}"


def _notice(text: str, files: list[str]) -> str:
    others = f" and {len(files) - 1} more like it" if len(files) > 1 else ""
    return f"{files[0]}{others}: {text}."


def with_unique_names(calls: list[Call]) -> list[Call]:
    """A selection's name that repeats within a recording becomes ``3 (2)``."""
    taken = {call.selection for call in calls}
    seen: Counter[str] = Counter()
    renamed = []
    for call in calls:
        name = call.selection
        seen[name] += 1
        if seen[name] > 1:
            while (name := f"{call.selection} ({seen[call.selection]})") in taken:
                seen[call.selection] += 1
        renamed.append(replace(call, box=replace(call.box, name=name)))
    return renamed
