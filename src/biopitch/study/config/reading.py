"""Check a config's text for what Snakemake would refuse without saying where, or misread in silence."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from biopitch.core.errors import InputError
from biopitch.io.files import StrPath

_NUMBER_TAGS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
_NOT_DECIMAL = re.compile(r"[-+]?(0\d+|.*:.*)")  # YAML reads 010 as 8, and 5:00 as 300
_PASTED_SPACE = re.compile(r"^([ -]*|[^#\n]*[:,])\xa0", re.MULTILINE)  # where YAML needs a plain one


def _faults(node: yaml.Node, seen: set[yaml.Node]) -> Iterator[tuple[yaml.Node, str]]:
    if node in seen:  # an alias
        return
    seen.add(node)
    if isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            if str(key.value) in keys:
                yield key, f"{key.value} is given twice, and only the last would count"
            keys.add(str(key.value))
            yield from _faults(value, seen)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _faults(item, seen)
    elif node.tag in _NUMBER_TAGS and _NOT_DECIMAL.fullmatch(node.value):
        yield node, f"YAML would not read {node.value} as written; write a plain number, or put a name in quotes"


def check_config_text(path: StrPath) -> None:
    """Refuse a YAML file that cannot be parsed, repeats a key, or has a number in another base."""
    if Path(path).suffix.lower() not in (".yaml", ".yml"):
        return
    try:
        text = Path(path).read_text(encoding="utf-8")
        if found := _PASTED_SPACE.search(text):
            number = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{path}, line {number}: a no-break space, as web pages leave; type a plain one")
        root = yaml.compose(text, yaml.SafeLoader)
    except UnicodeDecodeError:
        raise InputError(f"{path}: save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "Indent with spaces, and put Windows paths and patterns in 'single quotes'"
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not plain text; save it as UTF-8") from None
    if root and (first := next(_faults(root, set()), None)):
        node, fault = first
        raise InputError(f"{path}, line {node.start_mark.line + 1}: {fault}")
