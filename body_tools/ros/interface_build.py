"""Generates ROS types with CMake. Uses the standard library alone, since setup.py runs it too."""

from __future__ import annotations

import fcntl
import hashlib
import importlib
import importlib.metadata
import importlib.util
import os
import platform
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from xml.etree import ElementTree

# Where colcon, a virtual environment and ROS's Debian packages all look. Left to itself, Humble would install
# the types in local/lib/python3.10/dist-packages.
_PYTHON_FOLDER = f"lib/python{sysconfig.get_python_version()}/site-packages"

# rosidl runs every generator that is registered under these names, though no manifest need mention it.
_GENERATOR_INDEXES = ("rosidl_generator_packages", "rosidl_typesupport_c", "rosidl_typesupport_cpp")

# rosidl opens its type supports by bare name, which finds a library that is loaded already.
_PRELOAD = """

def _load_type_supports():
    import ctypes
    import pathlib

    for library in sorted(pathlib.Path({lib!r}).glob("lib{package}__rosidl_typesupport_*.so")):
        ctypes.CDLL(str(library))


_load_type_supports()
"""


class InterfaceBuildError(SystemExit):
    """Ends the program with a message that says what to install, or what CMake printed."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"error: {cause}")


def interface_sources() -> Path:
    """The `interfaces` folder: in the checkout, or else where the package was installed."""
    here = Path(__file__).resolve()
    folders = [here.parents[2], *(parent / "share" / "body_tools" for parent in here.parents)]
    for folder in folders:
        if (folder / "interfaces" / "CMakeLists.txt").is_file():
            return folder / "interfaces"
    raise InterfaceBuildError("share/body_tools/interfaces is missing: install body_tools again")


def ensure_interfaces() -> None:
    """Generates the types that ROS lacks into this Python's environment, unless they are up to date."""
    in_virtual_environment = sys.prefix != sys.base_prefix
    prefix = Path(sys.prefix if in_virtual_environment else site.getuserbase())
    for package, folder in (("tf2_msgs", "tf2_msgs"), ("body_tools_msgs", "")):
        stamp = prefix / "share" / package / "source.sha256"
        if _is_current(package, folder, prefix, stamp):
            continue
        source = interface_sources() / folder
        try:
            stamp.parent.mkdir(parents=True, exist_ok=True)
            with (stamp.parent / "build.lock").open("w") as lock:
                # Nodes that start together wait here for the one that builds.
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not _is_current(package, folder, prefix, stamp):
                    print(f"Generating {package}, once; this can take a few minutes.", file=sys.stderr)
                    stamp.write_text("unfinished")
                    with tempfile.TemporaryDirectory() as build:
                        build_interfaces(source, Path(build), prefix, python_only=True)
                    _make_importable(package, prefix)
                    stamp.write_text(_fingerprint(source))
        except OSError as error:
            raise InterfaceBuildError(f"cannot generate {package} in {prefix}: {error}") from error


def install_interfaces(build: Path, prefix: Path, staging_root: Path | None = None) -> None:
    """Builds our types into a colcon workspace's `prefix`, and tf2_msgs too where ROS lacks it."""
    sources = {"body_tools_msgs": interface_sources()}
    if importlib.util.find_spec("tf2_msgs") is None:
        sources["tf2_msgs"] = interface_sources() / "tf2_msgs"
    for package, source in sources.items():
        build_interfaces(source, build / package, prefix, staging_root=staging_root)


def build_interfaces(
    source: Path, build: Path, prefix: Path, python_only: bool = False, staging_root: Path | None = None
) -> None:
    """Configure, build and install an interface package.

    Args:
        source: The package's folder.
        build: The folder to build in.
        prefix: Where the types will be when they are used.
        python_only: Leave out the C++ type supports.
        staging_root: A folder that stands for `/` while a system package is made. No installed file names it.

    Raises:
        InterfaceBuildError: A tool is missing, or CMake failed.
    """
    environment = dict(os.environ, DESTDIR=str(staging_root or ""))
    environment["PATH"] = os.pathsep.join((str(_python_home() / "bin"), os.environ.get("PATH", os.defpath)))
    missing_cmake = [] if shutil.which("cmake", path=environment["PATH"]) else ["cmake"]
    require_packages(missing_compiler_packages() + _missing_openssl() + missing_cmake)
    prefixes = _ros_prefixes()
    if not prefixes:
        raise InterfaceBuildError("no ROS 2 build tools: source ROS 2, or install body_tools[jazzy]")
    environment["AMENT_PREFIX_PATH"] = os.pathsep.join(prefixes)
    environment["CMAKE_PREFIX_PATH"] = os.pathsep.join([*prefixes, os.environ.get("CMAKE_PREFIX_PATH", "")])
    # An outer make's job server is not ours to use.
    environment.pop("MAKEFLAGS", None)
    settings = {
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",
        # Humble installs one library by copying it, which would keep the build folder in its RPATH.
        "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
        "CMAKE_PROJECT_INCLUDE": interface_sources() / "cmake" / "wheel_paths.cmake",
        "CMAKE_C_FLAGS": "-O1",
        "CMAKE_CXX_FLAGS": "-O1",
        "BUILD_TESTING": "OFF",
        "PYTHON_ONLY": "ON" if python_only else "OFF",
        "PYTHON_INSTALL_DIR": _PYTHON_FOLDER,
        "Python3_EXECUTABLE": sys.executable,
        # Humble's generator finds Python by this older name.
        "PYTHON_EXECUTABLE": sys.executable,
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    for arguments in (
        ["-S", str(source), "-B", str(build), *definitions],
        ["--build", str(build), "--parallel", str(os.cpu_count() or 1)],
        ["--install", str(build)],
    ):
        step = subprocess.run(
            ["cmake", *arguments], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        if step.returncode != 0:
            tail = "\n".join(step.stdout.decode(errors="replace").splitlines()[-40:])
            raise InterfaceBuildError(f"CMake failed on {source}:\n{tail}")


def _python_home() -> Path:
    """This is not sys.prefix, which colcon points at its install folder."""
    return Path(sys.executable).parents[1]


def _ros_prefixes() -> list[str]:
    """Return the sourced ROS prefixes, and then this environment if it has the ROS wheels."""
    sourced = [entry for entry in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if entry]
    return [*sourced, str(_python_home())] if (_python_home() / "share" / "ament_cmake").is_dir() else sourced


def missing_compiler_packages() -> list[str]:
    """The Debian and Ubuntu packages that compiling needs and that this machine lacks."""
    missing = [] if _compiler() and shutil.which("make") else ["build-essential"]
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        missing.append("python3-dev")
    return missing


def _compiler() -> str | None:
    return shutil.which((os.environ.get("CXX") or "c++").split()[0])


def _missing_openssl() -> list[str]:
    """Fast DDS's CMake files look for it."""
    compiler, probe = _compiler(), b"#include <openssl/ssl.h>\n"
    found = (
        compiler and not subprocess.run([compiler, "-E", "-"], input=probe, capture_output=True).returncode
    )
    return [] if found else ["libssl-dev"]


def require_packages(missing: list[str]) -> None:
    if missing:
        raise InterfaceBuildError(f"system packages are missing: sudo apt install {' '.join(missing)}")


def _is_current(package: str, folder: str, prefix: Path, stamp: Path) -> bool:
    importlib.invalidate_caches()
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        return False
    generated_here = stamp.exists() and Path(spec.origin).is_relative_to(prefix)
    return not generated_here or stamp.read_text() == _fingerprint(interface_sources() / folder)


def _fingerprint(source: Path) -> str:
    """Return a hash of all that the build reads: our files, this recipe, Python, numpy and ROS's packages."""
    files = [Path(__file__), source / "CMakeLists.txt", *sorted(interface_sources().glob("cmake/*"))]
    dependencies = _dependencies(source)
    for folder in (source, *dependencies):
        files += [folder / "package.xml", *sorted([*folder.glob("msg/*.msg"), *folder.glob("srv/*.srv")])]
    tools = sysconfig.get_config_var("SOABI"), platform.libc_ver(), importlib.metadata.version("numpy")
    contents = [(path.name, path.read_bytes()) for path in files]
    return hashlib.sha256(repr((tools, dependencies, contents)).encode()).hexdigest()


def _dependencies(source: Path) -> list[Path]:
    """Return the share folder of each ROS package that building `source` needs, directly or not."""
    shares = [Path(prefix, "share") for prefix in _ros_prefixes()]
    indexes = [
        share / "ament_index/resource_index" / index for share in shares for index in _GENERATOR_INDEXES
    ]
    generators = sorted(entry.name for index in indexes for entry in index.glob("*"))
    names, folders = list(dict.fromkeys([*_declared_dependencies(source), *generators])), []
    for name in names:
        folder = next((share / name for share in shares if (share / name / "package.xml").is_file()), None)
        if folder:
            folders.append(folder.resolve())
            names += [other for other in _declared_dependencies(folder) if other not in names]
    return folders


def _declared_dependencies(folder: Path) -> list[str]:
    elements = ElementTree.parse(folder / "package.xml").getroot()
    needed = [one for one in elements if one.tag.endswith("depend") and one.tag != "test_depend"]
    return list(dict.fromkeys((element.text or "").strip() for element in needed))


def _make_importable(package: str, prefix: Path) -> None:
    """Lets any program in this environment import the package, with nothing sourced."""
    module = prefix / _PYTHON_FOLDER / package / "__init__.py"
    generated = module.read_text().partition("\n\ndef _load_type_supports")[0]
    module.write_text(generated + _PRELOAD.format(lib=str(prefix / "lib"), package=package))
    site.addsitedir(str(prefix / _PYTHON_FOLDER))


if __name__ == "__main__":
    # `make setup` names every missing package before it starts. CMake it takes from PyPI.
    require_packages(missing_compiler_packages() + _missing_openssl())
