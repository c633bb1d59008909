"""What the workflow's scripts import."""

import ast
from functools import cache

import grimp


@cache
def _graph():
    return grimp.build_graph(
        "biopitch", cache_dir=None, include_external_packages=True, exclude_type_checking_imports=True
    )


def imported_by(scripts):
    """The modules that these scripts import, and all that those of biopitch import in turn."""
    named = set()
    for node in (node for script in scripts for node in ast.walk(ast.parse(script.read_text()))):
        if isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            named |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return named.union(*map(_graph().find_upstream_modules, named & _graph().modules))
