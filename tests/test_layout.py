import graphlib

import grimp


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("evolvarium", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def test_the_contracts_need_neither_a_compiler_nor_graphics():
    graph = grimp.build_graph("evolvarium", include_external_packages=True, cache_dir=None)
    needed = graph.find_upstream_modules("evolvarium.core", as_package=True)
    assert "pydantic" in needed
    assert not needed & {"numba", "llvmlite", "pygame"}
