"""Works out a sidecar for a robot that has only a URDF, and uses it to balance."""

import tempfile
from pathlib import Path

import body_tools
from body_tools.formats.export import export
from body_tools.onboarding import propose_sidecar

with tempfile.TemporaryDirectory() as folder:
    # URDF has no place for feet, a standard pose or collision rules, so this is what a maker would publish.
    urdf = Path(folder, "robot.urdf")
    export(body_tools.load(body_tools.DEMO_MODEL), "urdf", urdf)
    print("feet in the URDF:", len(body_tools.load(urdf).feet))

    proposal = propose_sidecar(urdf)
    for topic, certainty, text in proposal.findings:
        print(f"{topic} ({certainty}): {text}")
    body = proposal.write(Path(folder, "robot.yaml"))

    print("feet with the sidecar:", [foot.link for foot in body.feet])
    print("weight over the left foot:", body_tools.Balance(body).move_center_of_mass("left").success)
