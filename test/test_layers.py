"""The package's layout: imports go one way, no circle hides anywhere, and ROS stays in one part."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest
from shared_models import PROJECT

# For each folder, its entries in order. An entry imports only from those before it.
ORDERS = {
    "body_tools": """
        diagnostics errors files parallel _native geometry scene model collision kinematics pictures formats
        onboarding viewer ros cli __main__
    """,
    "body_tools.kinematics": "reasons loop loops ik balance tracking trajectory",
    "body_tools.ros": """
        interface_build node_table wire node tf world rviz moveit services tracking demo joint_follower
        launching entry
    """,
    "body_tools.formats": """
        reading syntax rules srdf additional meshes body vrml urdf mjcf mesh_library loader inspection
        scene_file_values scene_file export
    """,
}
# These import by name, so that only what is used is loaded. Nothing that they load may import them back.
IMPORT_BY_NAME = {
    "body_tools": "body_tools.",
    "body_tools.cli.main": "body_tools.cli.",
    "body_tools.ros.entry": "body_tools.ros.",
}

# This also finds imports inside a function or under TYPE_CHECKING.
IMPORT = re.compile(
    r"^\s*(?:from\s+([\w.]+)\s+c?import\s+(\([^)]*\)|.*)|c?import\s+([\w.]+)\s*(?:as\s+\w+)?$)", re.MULTILINE
)
ROS = re.compile(r"(rclpy|tf2_ros|launch|launch_ros|ament_\w+|\w+_msgs|\w+_interfaces)(\..*)?")


def module_of(path):
    return ".".join(path.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {
    path: path.read_text()
    for path in PROJECT.glob("body_tools/**/*")
    if path.suffix in (".py", ".pyi", ".pyx", ".pxd")
}
MODULES = set(map(module_of, SOURCES))


def imports_in(text):
    for package, names, module in IMPORT.findall(text):
        parts = [f"{package}.{name}" for name in re.findall(r"\w+", names)]
        yield from (part if part in MODULES else package for part in parts) if package else [module]


IMPORTS = defaultdict(set)
for path, text in SOURCES.items():
    IMPORTS[module_of(path)] |= set(imports_in(text)) - {module_of(path)}


def entry_of(module, folder):
    """The entry of the folder that holds the module, or None for the folder itself or a module outside it."""
    return module[len(folder) + 1 :].partition(".")[0] if module.startswith(f"{folder}.") else None


def test_the_search_finds_every_form_of_import():
    text = (
        "def f():\n    import a.b\nif X:\n    from body_tools import (\n  errors, load)\nfrom c cimport d\n"
    )
    assert set(imports_in(text)) == {"a.b", "body_tools.errors", "body_tools", "c"}


@pytest.mark.parametrize("folder", ORDERS)
def test_imports_go_one_way(folder):
    order = ORDERS[folder].split()
    assert {entry_of(module, folder) for module in MODULES} - {None} == set(order)
    upward = [
        (module, imported)
        for module in MODULES
        for imported in IMPORTS[module]
        if (entry := entry_of(module, folder))
        and (other := entry_of(imported, folder))
        and order.index(other) > order.index(entry)
    ]
    assert upward == []


def test_no_import_circle_hides_anywhere():
    by_name = {module_of(path) for path, text in SOURCES.items() if "import_module(" in text}
    assert by_name == set(IMPORT_BY_NAME)
    graph = {module: IMPORTS[module] & MODULES for module in MODULES}
    for module, prefix in IMPORT_BY_NAME.items():
        graph[module] |= {other for other in MODULES if other.startswith(prefix) and other != module}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULES


def test_only_the_ros_part_imports_ros():
    outside = [module for module in MODULES if entry_of(module, "body_tools") != "ros"]
    assert [(module, name) for module in outside for name in IMPORTS[module] if ROS.fullmatch(name)] == []


def test_no_kernel_has_a_typed_memoryview():
    """Each module with one compiles 20,000 more lines of C. _native/arrays.pxd has what to use instead."""
    memoryview = re.compile(r"\w\[(:, )*::1\]|\b(double|float|int|\w+_t)\[(:, )*:\]")
    kernels = [path for path in SOURCES if path.suffix in (".pyx", ".pxd")]
    assert kernels and [path.name for path in kernels if memoryview.search(SOURCES[path])] == []


def test_the_names_task_and_limit_mean_one_thing_each():
    definition = re.compile(r"\b(class|struct|enum) (Task|Limit)\b")
    assert [Path(path).name for path, text in SOURCES.items() if definition.search(text)] == ["tasks.py"]
