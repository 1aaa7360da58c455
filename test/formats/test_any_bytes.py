"""Whatever a file holds, the result is a body or a ModelError."""

import random
import shutil

import pytest
from format_mutations import assert_body_or_model_error, mutated
from format_samples import FILES, write_samples
from shared_models import shared


def try_copies(path, contents):
    """How many of the contents load."""
    loaded = 0
    for data in contents:
        path.write_bytes(data)
        try:
            loaded += assert_body_or_model_error(path)
        except Exception as error:
            raise AssertionError(f"{path.name} holding {data!r}") from error
    return loaded


@pytest.mark.parametrize("name", FILES)
def test_damaged_samples(name, tmp_path):
    chooser = random.Random(name)
    contents = [mutated(FILES[name], chooser) for _ in range(80)]
    assert try_copies(write_samples(tmp_path) / name, contents) > 0


@pytest.mark.parametrize("name", FILES)
def test_cut_files_and_noise(name, tmp_path):
    chooser, data = random.Random(name), FILES[name]
    contents = [data[: chooser.randrange(len(data))] for _ in range(15)]
    contents += [chooser.randbytes(size) for size in (0, 1, 84, 134, 1000)]
    assert try_copies(write_samples(tmp_path) / name, [*contents, data]) > 0


def test_damaged_reference_cases(tmp_path):
    folder = shutil.copytree(shared("reference/cases"), tmp_path / "cases", copy_function=shutil.copyfile)
    chooser, loaded = random.Random(0), 0
    for path in sorted(folder.glob("*.*")):
        data = path.read_bytes()
        loaded += try_copies(path, [mutated(data, chooser) for _ in range(4)])
        path.write_bytes(data)
    assert loaded > 20
