"""Builds the Cython kernels and installs the package."""

import os
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "body_tools"


class BuildKernels(build_ext):
    """Imports Cython and numpy only when it builds, since colcon also runs this file to read it."""

    def run(self):
        import numpy
        from Cython.Build import cythonize

        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            include_path=["."],
            force=self.force,
            compiler_directives={
                "language_level": 3,
                "boundscheck": False,
                "wraparound": False,
                "cdivision": True,
                "initializedcheck": False,
            },
        )
        for extension, result in zip(self.extensions, translated, strict=True):
            extension.sources = result.sources
            extension.include_dirs.append(numpy.get_include())
        self.parallel = self.parallel or os.cpu_count()
        super().run()


def kernels():
    return [
        Extension(
            ".".join(source.with_suffix("").parts),
            [str(source)],
            define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
            extra_compile_args=["-O3", "-g0", "-fno-math-errno"],
        )
        for source in sorted(Path(PACKAGE).rglob("*.pyx"))
    ]


setup(
    name=PACKAGE,
    version="0.1.0",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    ext_modules=kernels(),
    cmdclass={"build_ext": BuildKernels},
)
