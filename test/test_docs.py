"""The manual's Python examples run, its links lead somewhere, and it lists the whole ROS interface."""

import re

import pytest
import yaml
from shared_models import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
LINKED_PAGES = [*PAGES, *sorted(PROJECT.glob("docs/api/*.md")), PROJECT / "examples/README.md"]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in EXAMPLE.findall(page.read_text()):
        exec(compile(example, page.name, "exec"), namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", LINKED_PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_manual_lists_every_parameter_and_service():
    config = yaml.safe_load((PROJECT / "config/body_tools.yaml").read_text())["/**"]["ros__parameters"]
    services = [path.stem for path in PROJECT.glob("interfaces/srv/*.srv")]
    page = (PROJECT / "docs/interfaces.md").read_text()
    assert [name for name in [*config, *services] if f"`{name}`" not in page] == []
