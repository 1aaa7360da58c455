"""Export a model as URDF, as SRDF for MoveIt, and as Body, into the folder `exported`."""

import numpy as np

import body_tools
from body_tools.formats.export import export

body = body_tools.load(body_tools.DEMO_MODEL)
for kind in ("urdf", "srdf", "body"):
    result = export(body, kind, "exported")
    print(f"Wrote {result.path.name} and {len(result.files) - 1} mesh files")
    for omission in result.omitted:
        print("  left out:", omission)

# A pose goes by joint name from one model to another, since their orders may differ.
again = body_tools.load("exported/Mannequin.urdf")
q = again.configuration(dict(zip(body.joint_names, body.standard_pose, strict=True)))
T_before = body.frame_pose("L_WRIST_R", body.standard_pose)
T_after = again.frame_pose("L_WRIST_R", q, body.T_world_root)
print("The URDF puts the hand in the same place:", np.allclose(T_before, T_after))
