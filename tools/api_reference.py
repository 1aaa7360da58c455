"""Writes the API reference from the signatures and docstrings: `python tools/api_reference.py`.

It writes the pages in docs/api/, and the index at the end of docs/api.md. It reads the source and imports
none of it, so it needs no build and no ROS. A compiled module is read through its .pyi file.
"""

from __future__ import annotations

import ast
import functools
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PACKAGE = "body_tools"

# The public modules, by page. A module's public names are its `__all__`, or else those that it defines
# without an underscore. After a colon come the only names of a module that are public.
PAGES = {
    "model": ("The model", "model.body", "model.parts", "model.additional", "model.frames:Frame"),
    "formats": ("Loading and saving", "formats", "formats.export", "formats.scene_file"),
    "kinematics": ("IK, balance and tracking", "kinematics"),
    "trajectories": ("Trajectories", "kinematics.trajectory"),
    "onboarding": ("Onboarding", "onboarding"),
    "collision": ("Collisions", "collision"),
    "transforms": ("Transforms", "geometry.transforms"),
    "shapes": (
        "Shapes",
        "geometry.shapes",
        "geometry.primitives",
        "geometry.mesh",
        "geometry.appearance",
        "geometry.shading",
    ),
    "scene": ("The scene tree", "scene", "scene.ik"),
    "pictures": ("Pictures", "pictures"),
    "viewer": ("The viewer", "viewer"),
    "errors": ("Errors and warnings", "errors", "diagnostics"),
    "programs": ("Programs", "cli.main", "ros.entry", "ros.launching"),
}

NOTICE = "<!-- `python tools/api_reference.py` writes the rest of this page from the docstrings. -->"

_WIDEST_SIGNATURE = 100
_LISTS = ("Args", "Attributes", "Raises")
_SECTION = re.compile(
    r"^(Args|Attributes|Raises|Returns|Yields|Examples?|Notes?):\n((?: .*\n|\n(?= ))+)", re.M
)
_ENTRY = re.compile(r"([\w*.]+(?:, [\w*.]+)*): (.*)")


@dataclass
class Item:
    """A class, function, method, property or constant, as the reference shows it."""

    name: str
    kind: str
    code: str
    doc: str
    arguments: list[str] = field(default_factory=list)
    members: list[Item] = field(default_factory=list)


class Module:
    """The source of one module of the package."""

    def __init__(self, name: str, root: Path) -> None:
        self.name, self.root = name, root
        stem = root.joinpath(*name.split("."))
        choices = (
            stem / "__init__.pyi",
            stem / "__init__.py",
            stem.with_suffix(".py"),
            stem.with_suffix(".pyi"),
        )
        self.path = next(path for path in choices if path.is_file())
        source = self.path.read_bytes()
        self.lines, self.tree = source.splitlines(keepends=True), ast.parse(source)
        self.doc = ast.get_docstring(self.tree) or ""
        self.definitions = _definitions(self.tree.body)
        self.imports = {
            alias.asname or alias.name: (node.module, alias.name)
            for node in ast.walk(self.tree)
            if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == PACKAGE
            for alias in node.names
        }

    def public_names(self) -> list[str]:
        if "__all__" in self.definitions:
            return ast.literal_eval(self.definitions["__all__"].value)
        return [name for name in self.definitions if not name.startswith("_")]

    def find(self, name: str) -> tuple[Module, ast.stmt] | None:
        """Follow imports to the module and the statement that define `name`."""
        if name in self.definitions:
            return self, self.definitions[name]
        if name not in self.imports:
            return None
        module, original = self.imports[name]
        return read_module(module, self.root).find(original)

    def item(self, name: str) -> Item:
        if not (found := self.find(name)):
            raise LookupError(f"{self.path} lists '{name}', but neither defines nor imports it")
        module, node = found
        if isinstance(node, ast.ClassDef):
            return module._class(node, name)
        if isinstance(node, ast.FunctionDef):
            return module._function(node, name)
        return module._constant(node, name)

    def _text(self, node: ast.expr) -> str:
        """Copy an expression from the source, since `ast.unparse` differs between versions of Python."""
        *before, last = self.lines[node.lineno - 1 : node.end_lineno]
        segment = b"".join([*before, last[: node.end_col_offset]])[node.col_offset :]
        text = " ".join(segment.decode().split())
        return re.sub(r"(?<=[(\[{]) |,? (?=[)\]}])", "", text)

    def _default(self, node: ast.expr | None) -> str | None:
        """Write a default value, looking through `field(...)` and through the names of plain constants."""
        if isinstance(node, ast.Call) and self._text(node.func) == "field":
            options = {keyword.arg: keyword.value for keyword in node.keywords}
            if factory := options.get("default_factory"):
                return (
                    self._text(factory.body)
                    if isinstance(factory, ast.Lambda)
                    else f"{self._text(factory)}()"
                )
            return self._default(options.get("default"))
        if isinstance(node, ast.Name) and (found := self.find(node.id)):
            module, definition = found
            if isinstance(getattr(definition, "value", None), ast.Constant | ast.Tuple):
                return module._text(definition.value)
        return node and self._text(node)

    def _parameter(self, name: str, annotation: ast.expr | None, default: ast.expr | None = None) -> str:
        text = f"{name}: {self._text(annotation)}" if annotation else name
        value = self._default(default)
        return text if value is None else f"{text} = {value}" if annotation else f"{text}={value}"

    def _parameters(self, function: ast.FunctionDef) -> list[str]:
        signature = function.args
        positional = [*signature.posonlyargs, *signature.args]
        defaults = [None] * (len(positional) - len(signature.defaults)) + signature.defaults
        parts = [self._parameter(a.arg, a.annotation, d) for a, d in zip(positional, defaults, strict=True)]
        if signature.posonlyargs:
            parts.insert(len(signature.posonlyargs), "/")
        if signature.vararg:
            parts.append(self._parameter(f"*{signature.vararg.arg}", signature.vararg.annotation))
        elif signature.kwonlyargs:
            parts.append("*")
        by_keyword = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
        parts += [self._parameter(each.arg, each.annotation, default) for each, default in by_keyword]
        if signature.kwarg:
            parts.append(self._parameter(f"**{signature.kwarg.arg}", signature.kwarg.annotation))
        return [part for part in parts if part not in ("self", "cls")]

    def _doc(self, node: ast.ClassDef | ast.FunctionDef, owner: str = "") -> str:
        """Return the docstring. Where a stub has none, take it from the Cython source beside it."""
        kernel = self.path.with_suffix(".pyx")
        if (doc := ast.get_docstring(node)) or not kernel.is_file():
            return doc or ""
        source = kernel.read_text(encoding="utf-8")
        if owner:
            block = re.search(rf"^(?:cdef )?class {owner}\b.*\n(?: .*\n|\n)*", source, re.M)
            source = block[0] if block else ""
        head = rf"^{'    ' if owner else ''}(?:cdef class|class|def|cpdef[^(\n]*) {node.name}\b"
        found = re.search(head + r'(?:(?!:\n).)*:\n +"""(.*?)"""', source, re.M | re.S)
        return inspect.cleandoc(found[1]).rstrip() if found else ""

    def _function(self, node: ast.FunctionDef, name: str, owner: str = "") -> Item:
        doc, result = self._doc(node, owner), node.returns and self._text(node.returns)
        if any(self._text(decorator).endswith("property") for decorator in node.decorator_list):
            return Item(name, "property", f"{name}: {result}" if result else name, doc)
        parameters = self._parameters(node)
        code = _call(name, parameters, f" -> {result}" if result else "")
        return Item(name, "function", code, doc, _names(parameters))

    def _constant(self, node: ast.Assign | ast.AnnAssign, name: str) -> Item:
        """A constant is described by the comment above it. Its value is shown if that is plain."""
        above = b"".join(self.lines[: node.lineno - 1]).decode()
        comment = re.search(r"(?:^# .*\n)*\Z", above, re.M)[0]
        plain = node.value and not any(isinstance(part, ast.Call | ast.Dict) for part in ast.walk(node.value))
        code = f"{name} = {self._text(node.value)}" if plain else ""
        return Item(name, "constant", code, re.sub(r"(?m)^# ", "", comment).strip())

    def _class_body(self, node: ast.ClassDef) -> tuple[list[str], dict[str, ast.stmt]]:
        """Return the bases and the definitions of a class. What it has from a private base is its own."""
        bases, body = [], {}
        for base in map(self._text, node.bases):
            if base.startswith("_") and base in self.definitions:
                inherited_bases, inherited = self._class_body(self.definitions[base])
                bases, body = bases + inherited_bases, body | inherited
            else:
                bases.append(base)
        return bases, body | _definitions(node.body)

    def _class(self, node: ast.ClassDef, name: str) -> Item:
        bases, body = self._class_body(node)
        public = {key: each for key, each in body.items() if not key.startswith("_")}
        fields = [
            self._parameter(key, getattr(each, "annotation", None), each.value).replace('="', ' = "')
            for key, each in public.items()
            if isinstance(each, ast.Assign | ast.AnnAssign)
        ]
        doc, parameters = self._doc(node), []
        if constructor := body.get("__init__") or body.get("__new__"):
            parameters, fields = self._parameters(constructor), []
            doc = f"{doc}\n\n{self._doc(constructor, node.name)}".strip()
        elif "NamedTuple" in bases or any("dataclass" in self._text(each) for each in node.decorator_list):
            parameters, fields = fields, []
        lines = [f"class {name}({', '.join(bases)})" if bases else f"class {name}"]
        lines += [f"    {each}" for each in fields]
        if parameters:
            lines = [*(lines if bases else ()), _call(name, parameters)]
        members = [
            self._function(each, key, node.name)
            for key, each in public.items()
            if isinstance(each, ast.FunctionDef)
        ]
        return Item(name, "class", "\n".join(lines), doc, _names(parameters), members)


@functools.cache
def read_module(name: str, root: Path = PROJECT) -> Module:
    return Module(name, root)


def _definitions(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    """Map each name to its statement. A property is its getter, and an overloaded function its last form."""
    found: dict[str, ast.stmt] = {}
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            if not any(getattr(each, "attr", "") in ("setter", "deleter") for each in node.decorator_list):
                found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found |= {target.id: node for target in targets if isinstance(target, ast.Name)}
    return found


def _call(name: str, parameters: list[str], ending: str = "") -> str:
    line = f"{name}({', '.join(parameters)}){ending}"
    if len(line) <= _WIDEST_SIGNATURE:
        return line
    return "\n".join([f"{name}(", *(f"    {each}," for each in parameters), f"){ending}"])


def _names(parameters: list[str]) -> list[str]:
    return [found[1] for each in parameters if (found := re.match(r"\**(\w+)", each))]


def public_items() -> Iterator[tuple[str, Module, Item]]:
    """Yield each public class, function and constant, with its page and the module that offers it."""
    for page, (_, *modules) in PAGES.items():
        for entry in modules:
            name, _, only = entry.partition(":")
            module = read_module(f"{PACKAGE}.{name}")
            for each in only.split(",") if only else module.public_names():
                yield page, module, module.item(each)


def documentation_gaps(item: Item) -> list[str]:
    """Say what the docstrings of an item and of its members lack."""

    def names(doc: str, name: str) -> bool:
        return bool(re.search(rf"`\**{name}`|^ +(?:[\w*]+, )*\**{name}(?:, [\w*]+)*:", doc, re.M))

    if item.kind == "constant":
        return []
    gaps = []
    if not item.doc:
        gaps.append(f"{item.name} has no docstring")
    elif missing := [name for name in item.arguments if not names(item.doc, name)]:
        gaps.append(f"{item.name} does not describe {', '.join(missing)}")
    for member in item.members:
        if not (member.kind == "property" and names(item.doc, member.name)):
            gaps += [f"{item.name}.{gap}" for gap in documentation_gaps(member)]
    return gaps


def markdown(doc: str) -> str:
    """Turn the sections of a Google-style docstring into Markdown. Its prose is Markdown already."""

    def section(found: re.Match[str]) -> str:
        title, text = found[1], inspect.cleandoc("\n" + found[2]).rstrip()
        if title.startswith("Example"):
            return f"**{title}**\n\n```text\n{text}\n```\n"
        if title not in _LISTS:
            return f"**{title}:** {text}\n"
        entries = [" ".join(entry.split()) for entry in re.split(r"\n(?=\S)", text)]
        items = [f"- `{m[1]}`: {m[2]}" if (m := _ENTRY.match(entry)) else f"- {entry}" for entry in entries]
        return "\n".join([f"**{'Arguments' if title == 'Args' else title}**", "", *items, ""])

    return _SECTION.sub(section, doc + "\n").strip()


def _blocks(item: Item, level: int, owner: str = "") -> Iterator[str]:
    yield f"{'#' * level} `{owner}{item.name}`"
    yield item.code and f"```text\n{item.code}\n```"
    yield markdown(item.doc)
    for member in item.members:
        yield from _blocks(member, level + 1, f"{item.name}.")


def reference() -> dict[Path, str]:
    """Return the text that each file of the reference should have."""
    pages = {
        page: [f"# {title}", "Part of the [API reference](../api.md), which gives the conventions.", NOTICE]
        for page, (title, *_) in PAGES.items()
    }
    links: dict[str, list[str]] = {}
    link_of_name = {}
    for page, module, item in public_items():
        if module.name not in links:
            pages[page] += [f"## `{module.name}`", markdown(module.doc)]
        # A name that two modules offer is described once.
        definition = id(module.find(item.name)[1])
        if definition in link_of_name:
            pages[page].append(f"This module also offers {link_of_name[definition].replace('(api/', '(')}.")
        else:
            link_of_name[definition] = f"[`{item.name}`](api/{page}.md#{item.name.lower()})"
            pages[page] += _blocks(item, 3)
        links.setdefault(module.name, []).append(link_of_name[definition])
    every_link = [link for listed in links.values() for link in listed]
    shortcuts = [
        next(link for link in every_link if link.startswith(f"[`{name}`]"))
        for name in read_module(PACKAGE).public_names()
    ]
    rows = [f"| `{name}` | {', '.join(listed)} |" for name, listed in {PACKAGE: shortcuts, **links}.items()]
    index = PROJECT / "docs/api.md"
    introduction = index.read_text(encoding="utf-8").partition(NOTICE)[0]
    files = {index: "\n".join([introduction + NOTICE, "", "| Module | Names |", "|---|---|", *rows, ""])}
    for page, blocks in pages.items():
        files[PROJECT / f"docs/api/{page}.md"] = "\n\n".join(filter(None, blocks)) + "\n"
    return files


def main() -> None:
    files = reference()
    for stale in set(PROJECT.glob("docs/api/*.md")) - set(files):
        stale.unlink()
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
