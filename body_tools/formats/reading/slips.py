"""Words that people write in place of a valid key, from habit or from another format."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from body_tools.formats.reading.spelling import fold, spellings

_PLACE = "position pos xyz origin offset location translate trans"
_TURN = "orientation rot rpy ypr euler quat quaternion rotate"
_LIMITS = "limit limits range ranges bounds lower upper min max"
_SIZES = "sizes dimensions dimension dims extents extent half_extents"

# For each key of a Body file, the words that stand for it. Where two share a word, the first is named.
BODY_WORDS = {
    "joint_type*": "joint joint_kind",
    "joint_axis*": "axis axes joint_axes joint_direction rotation_axis",
    "joint_id*": "id joint_index joint_number joint_no",
    "joint_range*": f"{_LIMITS} joint_limit joint_limits joint_bounds joint_min joint_max lower_limit "
    "upper_limit limit_lower limit_upper llimit ulimit min_angle max_angle angle_range angle_limit "
    "angle_limits position_limit position_limits position_range joint_angle_range joint_position_range",
    "joint_displacement*|joint_angle*": "angle displacement initial_angle initial_position initial_value "
    "joint_position joint_value",
    "max_joint_velocity*|joint_velocity_range*": "velocity max_velocity velocity_limit velocity_limits "
    "velocity_range joint_velocity joint_velocity_limit joint_velocity_limits max_speed speed_limit uvlimit",
    "max_joint_effort": "effort max_effort effort_limit joint_effort joint_effort_limit max_torque "
    "torque_limit max_joint_torque",
    "parent": "parent_link parent_name",
    "translation": f"{_PLACE} pose transform joint_origin joint_offset",
    "rotation": _TURN,
    "mass": "weight",
    "center_of_mass*": "com cog center_of_gravity centre_of_gravity mass_center",
    "inertia": "moments_of_inertia moment_of_inertia inertia_tensor inertia_matrix",
    "elements": "children shape shapes geometry visual visuals collision collisions mesh",
    "geometry": "geom",
    "radius": "diameter dia rad r bottom_radius size",
    "height": "length len h half_length half_height depth",
    "size": f"{_SIZES} length width height depth",
    "scale": "scaling scale_factor",
    "vertices|coordinate": "points point verts vertex coord coords",
    "faces|coordIndex": "triangles indices index polygons",
    "field_of_view*": "fov",
    "axis|jointAxis": "direction hinge_axis",
    **{
        f"translation_in_link{end}|link{end}_local_pos*": f"link{end}_pos link{end}_position link{end}_point "
        f"link{end}_translation link{end}_offset link{end}_local_position position_in_link{end} "
        f"point_in_link{end} anchor{end} point{end} anchor {_PLACE} translation"
        for end in "12"
    },
    **{f"rotation_in_link{end}": f"link{end}_rotation orientation_in_link{end} rotation" for end in "12"},
    "root_link*": "root base_link",
    "extra_joints*": "loops closed_loops loop_joints",
    "foot_links*": "feet",
}

# The same for the attributes and elements of URDF.
URDF_WORDS = {
    "xyz": "position pos translation offset direction vector axis x y z",
    "rpy": "orientation rotation rot ypr euler quat quaternion wxyz xyzw quat_wxyz roll pitch yaw",
    "origin": "pose position pos translation rotation orientation offset transform xyz rpy",
    "axis": "joint_axis",
    "limit": "range joint_range joint_limit joint_limits bounds",
    "lower": "min low lo minimum lower_limit min_position range",
    "upper": "max high hi up maximum upper_limit max_position",
    "velocity": "speed vel max_velocity velocity_limit",
    "effort": "torque force max_effort effort_limit",
    "multiplier": "factor ratio gain scale mult multiply gear_ratio",
    "offset": "bias",
    "scale": "size scaling",
    "radius": "diameter r size",
    "length": "height len h",
    "size": _SIZES,
    "filename": "file uri url path",
    "ixy": "iyx",
    "ixz": "izx",
    "iyz": "izy",
}


class Slips:
    """Finds the key that a word stands for, in one of the tables above."""

    def __init__(self, words: dict[str, str]) -> None:
        self._words = words

    @functools.cached_property
    def _keys_by_word(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key, words in self._words.items():
            for word in fold(words).split():
                found.setdefault(word, []).append(key)
        return found

    @functools.cached_property
    def _long_words(self) -> dict[str, list[str]]:
        """The words in which a typo leaves no doubt, by their first letter."""
        found: dict[str, list[str]] = {}
        for word in self._keys_by_word:
            if len(word) >= 6:
                found.setdefault(word[0], []).append(word)
        return found

    def meant_by(self, word: str, valid: frozenset[str], given: Iterable[str]) -> str | None:
        """Return the valid key that `word` stands for. If that key is `given` too, the word is no slip."""
        if not (keys := self._keys_for(fold(word))):
            return None
        present = set(given)
        absent = (names[0] for names in map(spellings, keys) if present.isdisjoint(names))
        return next((name for name in absent if name in valid), None)

    def _keys_for(self, word: str) -> list[str]:
        if word not in self._keys_by_word and 6 <= len(word) <= 30:
            word = next((known for known in self._long_words.get(word[0], ()) if _is_typo(word, known)), word)
        return self._keys_by_word.get(word, [])


def _is_typo(word: str, known: str) -> bool:
    """Return whether `word` is `known` with one letter left out, or with two neighbours swapped."""
    if not 0 <= len(known) - len(word) <= 1:
        return False
    at = next((index for index, letter in enumerate(word) if letter != known[index]), len(word))
    if len(word) < len(known):
        return word[at:] == known[at + 1 :]
    return word[at : at + 2] == known[at : at + 2][::-1] and word[at + 2 :] == known[at + 2 :]


BODY_SLIPS, URDF_SLIPS = Slips(BODY_WORDS), Slips(URDF_WORDS)
