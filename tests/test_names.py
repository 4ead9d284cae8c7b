import ast
from collections import defaultdict
from pathlib import Path

import tensorstudio


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in Path(tensorstudio.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path)
    assert "Dataset" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
