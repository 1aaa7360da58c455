"""What the state publisher needs of a model. It imports no ROS, so that a worker process can make it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from body_tools.model.body import Body
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.tf.tf_plan import FrameSwitches, TfPlan, plan_tf


@dataclass(frozen=True)
class TfModel:
    """`body` has no shapes and no free-form information, so that it is quick to pass and to keep."""

    body: Body
    plan: TfPlan
    warnings: tuple[str, ...]


def load_tf_model(source: PinnedModel, prefix: str, switches: FrameSwitches) -> TfModel:
    full = source.body
    links = [replace(link, visual_shapes=(), collision_shapes=(), info={}) for link in full.links]
    additional = replace(full.additional, values={})
    body = Body(
        full.name,
        links,
        full.devices,
        additional=additional,
        urdf=full.urdf,
        urdf_directory=full.urdf_directory,
    )
    # The plan needs the shapes, since a box on a foot can decide its sole's axes.
    return TfModel(body, plan_tf(full, prefix, switches), tuple(map(str, full.warnings)))


def pin_tf_model(source: ModelSource, prefix: str, switches: FrameSwitches) -> tuple[PinnedModel, TfModel]:
    model = source.pin()
    return model, load_tf_model(model, prefix, switches)


def describe(source: PinnedModel) -> tuple[str, list[str]]:
    """The model as URDF for RViz, and warnings about it. This reads and converts meshes."""
    return describe_body(source.body)


def describe_body(body: Body) -> tuple[str, list[str]]:
    """Do as `describe` for a body that is loaded. One that came from URDF needs no shapes, and is quick."""
    from body_tools.formats.export import robot_description

    description = robot_description(body)
    return description.text, [str(warning) for warning in description.warnings]
