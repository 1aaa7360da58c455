"""Builds the Cython kernels and, under colcon, the service types."""

import importlib.metadata
import multiprocessing
import os
import re
import runpy
import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# isort: split
from distutils.command.install_data import install_data  # setuptools' own copy, once it is imported

PACKAGE = "body_tools"
# Under `colcon build --symlink-install` this file is a link in the build folder.
SOURCE = Path(__file__).resolve().parent
INTERFACE_BUILD = runpy.run_path(str(SOURCE / PACKAGE / "ros" / "interface_build.py"))
OLDEST_CYTHON = (3, 0, 8)


def require_cython():
    """Ubuntu 22.04's Cython, 0.29, would fail with pages of syntax errors."""
    try:
        found = importlib.metadata.version("Cython")
    except importlib.metadata.PackageNotFoundError:
        found = "none"
    if tuple(map(int, re.findall(r"\d+", found))) < OLDEST_CYTHON:
        oldest = ".".join(map(str, OLDEST_CYTHON))
        sys.exit(
            f"error: body_tools needs Cython {oldest} or later, and this Python has {found}: "
            f'{sys.executable} -m pip install "Cython>={oldest}"'
        )


class BuildKernels(build_ext):
    """Imports Cython and numpy only when it builds, since colcon also runs this file to read it."""

    def run(self):
        require_cython()
        import numpy
        from Cython.Build import cythonize

        INTERFACE_BUILD["require_packages"](INTERFACE_BUILD["missing_compiler_packages"]())
        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            include_path=["."],
            force=self.force,
            # A worker that is not forked would run this file again.
            nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
            quiet=True,
            compiler_directives={
                "language_level": 3,
                "boundscheck": False,
                "wraparound": False,
                "cdivision": True,
                # Each of these would add C to every module, for features that no kernel uses.
                "auto_pickle": False,
                "binding": False,
            },
        )
        for extension, result in zip(self.extensions, translated, strict=True):
            extension.sources = result.sources
            extension.include_dirs += [str(SOURCE), numpy.get_include()]
        self.parallel = self.parallel or os.cpu_count()
        super().run()


class InstallDataAndTypes(install_data):
    """ament_python cannot generate types, so this builds `interfaces/` into the same prefix.

    A wheel gets only their sources: it is built with no ROS at hand, so its first run generates them.
    """

    def run(self):
        super().run()
        if {"bdist_wheel", "editable_wheel"} & set(sys.argv):
            return
        destination = Path(self.install_dir).resolve()
        # A system package is installed under --root, and then moved to where it runs.
        staging_root = Path(self.root).resolve() if self.root else None
        prefix = "/" / destination.relative_to(staging_root or "/")
        build = Path(self.get_finalized_command("build").build_base).resolve()
        INTERFACE_BUILD["install_interfaces"](build, prefix, staging_root)
        # ROS keeps a package's programs in lib/<package>, which is not on the PATH.
        command = destination / "bin" / "body-tools"
        if not os.path.lexists(command):
            command.parent.mkdir(exist_ok=True)
            command.symlink_to(f"../lib/{PACKAGE}/body-tools")


class SymlinkDataAndTypes(InstallDataAndTypes):
    """What `colcon build --symlink-install` runs in place of install_data."""

    def copy_file(self, source, folder, *arguments, **options):
        link = Path(folder, Path(source).name)
        link.unlink(missing_ok=True)
        link.symlink_to(SOURCE / source)
        return str(link), True


def kernels():
    """One extension for each .pyx file. The C files in a folder `lanes` beside it are compiled with it."""
    headers = [str(path) for path in sources(PACKAGE, "*.h")]
    return [
        Extension(
            ".".join(source.with_suffix("").parts),
            [str(path) for path in (source, *sources(source.parent / "lanes", "*.c"))],
            depends=headers,
            define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
            # Without fused multiply-add, every CPU and every width of lanes gives the same bits.
            extra_compile_args=["-O3", "-g0", "-fno-math-errno", "-ffp-contract=off"],
        )
        for source in sources(PACKAGE, "*.pyx")
    ]


def sources(folder, pattern):
    return sorted(path.relative_to(SOURCE) for path in (SOURCE / folder).rglob(pattern))


def shared_files(*folders):
    paths = [path for folder in folders for path in sorted((SOURCE / folder).rglob("*")) if path.is_file()]
    relative = [path.relative_to(SOURCE) for path in paths if "__pycache__" not in path.parts]
    return [(f"share/{PACKAGE}/{path.parent}", [str(path)]) for path in relative]


def requirements(name):
    lines = (SOURCE / "requirements" / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


setup(
    name=PACKAGE,
    version="0.2.0",
    description="Choreonoid body models in Python and ROS 2: TF, IK and collision queries",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={"": ["*.pyi", "py.typed"], PACKAGE: ["models/*"], f"{PACKAGE}.ros.node": ["*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *shared_files("launch", "config", "interfaces"),
    ],
    install_requires=requirements("run"),
    extras_require={name: requirements(name) for name in ("jazzy", "kilted", "viewer", "test")},
    entry_points={
        "console_scripts": [
            "body-tools = body_tools.cli.main:main",
            "body_state_publisher = body_tools.ros.entry:body_state_publisher",
            "body_query_server = body_tools.ros.entry:body_query_server",
            "body_pose_publisher = body_tools.ros.entry:body_pose_publisher",
            "body_tracker = body_tools.ros.entry:body_tracker",
        ]
    },
    # `make setup` builds them in place, where it can rebuild just those that changed.
    ext_modules=[] if os.environ.get("BODY_TOOLS_KERNELS_BUILT") else kernels(),
    cmdclass={
        "build_ext": BuildKernels,
        "install_data": InstallDataAndTypes,
        "symlink_data": SymlinkDataAndTypes,
    },
    zip_safe=False,
)
