"""Find the mistakes in a model file: from Python, and all at once with `body-tools check`."""

from pathlib import Path

import body_tools
from body_tools.cli.main import main

path = Path("faulty.body")
text = body_tools.DEMO_MODEL.read_text()

# A misspelt key is a warning, and the model still loads.
text = text.replace("joint_range", "joint_rnage", 1)
path.write_text(text)
for warning in body_tools.load(path).warnings:
    print(f"Warning at line {warning.location.line}: {warning.cause} ({warning.fix})")

# A link with an unknown parent is an error. `load` stops at the first error.
path.write_text(text.replace("parent: L_KNEE", "parent: L_KNE", 1))
try:
    body_tools.load(path)
except body_tools.ModelError as error:
    print(f"Error at line {error.line}: {error.cause}")

# The command reads on past errors. It also checks meshes, inertias and soles.
print("\n$ body-tools check faulty.body")
print("Exit status:", main(["check", str(path)]))
