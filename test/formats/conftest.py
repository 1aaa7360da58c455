import re

import pytest
from format_samples import write_samples


@pytest.fixture(autouse=True)
def optional_readers(request):
    """Skips the tests of glTF and PLY where trimesh is absent, as it is after `rosdep install`."""
    if re.search(r"gltf|\.glb|\.ply", request.node.nodeid):
        pytest.importorskip("trimesh")


@pytest.fixture
def samples(tmp_path):
    """A folder with the sample robot and its meshes, in every format."""
    return write_samples(tmp_path)


@pytest.fixture
def edited(samples):
    """Replaces texts in a sample, given as old, new, old, new and so on, and returns its path."""

    def edit(name, *texts):
        content = (samples / name).read_text()
        for old, new in zip(texts[::2], texts[1::2], strict=True):
            assert old in content
            content = content.replace(old, new, 1)
        (samples / name).write_text(content)
        return samples / name

    return edit
