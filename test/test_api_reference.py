"""The API reference is current and complete, and so are the docstrings that it is made from."""

import json
import textwrap

import pytest
from shared_models import PROJECT

from tools.api_reference import Module, documentation_gaps, markdown, public_items, reference


def test_the_reference_is_current():
    files = reference()
    stale = [
        path.name
        for path in sorted({*files, *PROJECT.glob("docs/api/*.md")})
        if not path.exists() or path.read_text(encoding="utf-8") != files.get(path)
    ]
    assert not stale, "run `python tools/api_reference.py`, and commit what it writes"


def test_every_public_docstring_describes_its_arguments():
    gaps = [f"{module.name}.{gap}" for _, module, item in public_items() for gap in documentation_gaps(item)]
    assert not gaps, "\n".join(gaps)


def test_the_reference_lists_every_released_name():
    released = json.loads((PROJECT / "test/data/surface_0.1.0.json").read_text())
    wanted = {name for name in released["python"] if name.rpartition(".")[0] in released["modules"][1:]}
    missing = wanted - {f"{module.name}.{item.name}" for _, module, item in public_items()}
    assert wanted and not missing, "a module that imports a public name must list it in its __all__"


@pytest.fixture
def module(tmp_path):
    """Makes a package of the given files, and returns its module `front`."""

    def make(**sources):
        (tmp_path / "body_tools").mkdir()
        for name, source in sources.items():
            (tmp_path / "body_tools" / name.replace("_", ".")).write_text(textwrap.dedent(source))
        return Module("body_tools.front", tmp_path)

    return make


def test_signatures_show_plain_defaults_and_inherited_fields(module):
    front = module(
        front_py="""
        SIZE = (4, 3)

        def draw(a, /, b: int = 1, *, size=SIZE, **options) -> None: ...

        @dataclass
        class _Base:
            axis: Array

        @dataclass
        class Hinge(_Base):
            rest: Array = field(default_factory=lambda: IDENTITY)
        """
    )
    assert front.public_names() == ["SIZE", "draw", "Hinge"]
    assert front.item("draw").code == "draw(a, /, b: int = 1, *, size=(4, 3), **options) -> None"
    assert front.item("Hinge").code == "Hinge(axis: Array, rest: Array = IDENTITY)"


def test_a_compiled_class_has_its_stubs_signatures_and_its_sources_docstrings(module):
    front = module(
        front_py="from body_tools.kernel import Result",
        kernel_pyi="""
        class Result:
            def bare(self) -> None: ...
            def scaled(self, factor: float) -> Result: ...
        """,
        kernel_pyx='''
        cdef class Result:
            """An answer."""

            def bare(self):
                pass

            def scaled(self,
                       double factor):
                """Multiply by `factor`."""
        ''',
    )
    result = front.item("Result")
    assert result.doc == "An answer."
    assert [(each.code, each.doc) for each in result.members] == [
        ("bare() -> None", ""),
        ("scaled(factor: float) -> Result", "Multiply by `factor`."),
    ]


def test_gaps_are_found(module):
    front = module(
        front_py='''
        class Solver:
            """Solves for a link of a body.

            Args:
                link: Its name.
            """

            def __init__(self, body, link): ...
            def solve(self, target): ...
            def reset(self, q):
                """Start from `q`."""
        '''
    )
    gaps = documentation_gaps(front.item("Solver"))
    assert gaps == ["Solver does not describe body", "Solver.solve has no docstring"]


def test_sections_become_markdown():
    doc = "Add.\n\nArgs:\n    a: One\n        number.\n    *b: More.\n\nReturns:\n    The sum."
    assert (
        markdown(doc) == "Add.\n\n**Arguments**\n\n- `a`: One number.\n- `*b`: More.\n\n**Returns:** The sum."
    )
