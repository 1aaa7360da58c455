"""`body-tools export`: writes a model as URDF, SRDF or Body."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path

from body_tools.cli import options
from body_tools.errors import InputError
from body_tools.formats.export import EXPORT_FORMATS, ExportResult, export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--format", choices=EXPORT_FORMATS, help="what to write (by the suffix of PATH)")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help="the file to write, or a folder to write it into",
    )
    parser.add_argument(
        "--mesh-prefix",
        default="",
        metavar="URI",
        help="what a URDF calls its own folder, which RViz and MoveIt need: package://NAME/FOLDER, or "
        "file:// for the absolute path (none: meshes have relative paths)",
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    format = arguments.format or Path(arguments.output).suffix.lower().removeprefix(".")
    if format not in EXPORT_FORMATS:
        raise InputError(f"give --format {'|'.join(EXPORT_FORMATS)}, or an output file with such a suffix")
    body = options.load_model(arguments)
    result = export(body, format, arguments.output, mesh_prefix=arguments.mesh_prefix)
    if arguments.json:
        options.print_json(asdict(result) | {"warnings": body.warnings})
    else:
        _print(result, bool(arguments.mesh_prefix))
    return 0


def _print(result: ExportResult, has_prefix: bool) -> None:
    meshes = result.files[1:]
    count = "1 file" if len(meshes) == 1 else f"{len(meshes)} files"
    print(f"wrote {result.path}" + (f", with {count} in {meshes[0].parent}" if meshes else ""))
    if meshes and result.format == "urdf" and not has_prefix:
        print(
            "Mesh paths are relative. For RViz or MoveIt, add --mesh-prefix file:// or package://NAME/FOLDER."
        )
    if result.omitted:
        print("The file does not hold everything:")
        for line in result.omitted:
            print(f"  - {line}")
