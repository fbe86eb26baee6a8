"""A name in the source means one thing."""

import ast
from collections import defaultdict
from pathlib import Path

import sim

SOURCE = Path(sim.__file__).parent


def test_no_two_classes_share_a_name():
    files_by_name = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        file = path.relative_to(SOURCE).as_posix()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files_by_name[node.name].append(file)
    assert "Game" in files_by_name
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
