"""What import-linter does not hold."""

from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "py"


def test_no_folder_has_more_than_twenty_modules():
    counts = Counter(str(file.parent.relative_to(SOURCE)) for file in SOURCE.rglob("*.py"))
    assert {folder: count for folder, count in counts.items() if count > 20} == {}


def test_no_module_is_in_an_import_cycle_even_with_its_own_package():
    graph = grimp.build_graph("booth", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len([*TopologicalSorter(imports).static_order()]) == len(imports)
