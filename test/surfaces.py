"""Reads what outside programs can depend on, and compares that with a release.

A surface maps a readable name, such as `body_tools.Body.fk` or `ik --method`, to an entry of plain data.
Nothing in it says where a name is defined or how it is annotated, so code is free to move.
"""

import argparse
import ast
import dataclasses
import enum
import importlib
import inspect
import re
import typing
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

import numpy as np
import yaml

import body_tools
from body_tools.cli.main import COMMANDS, main

PROJECT = Path(__file__).resolve().parents[1]

_SPECIAL_METHODS = ("__bool__", "__call__", "__getitem__", "__iter__", "__len__", "_repr_png_")
_BY_POSITION = ("positional_only", "positional_or_keyword")
_VARIADIC = ("var_positional", "var_keyword")


def breaches(released, present):
    """Return a sentence for each way in which `present` would break a user of `released`."""
    found = []
    for name, old in released.items():
        if name not in present:
            found.append(f"{name} is gone")
            continue
        for key, value in old.items():
            compare = _COMPARISONS.get(key, _changed)
            found += [f"{name}: {text}" for text in compare(key, value, present[name].get(key))]
    return found


def _changed(key, old, new):
    if old != new:
        yield f"{key} changed from {old} to {new}"


def _lost(key, old, new):
    yield from (f"{item} is no longer among its {key}" for item in old if item not in (new or ()))


def _lost_choices(key, old, new):
    """None stands for any value."""
    if new is not None:
        yield from _changed(key, old, new) if old is None else _lost(key, old, new)


def _newly_required(_, old, new):
    yield from (f"{item} is now required" for item in new or () if item not in old)


def _not_appended(_, old, new):
    for index, field in enumerate(old):
        now = new[index] if index < len(new or ()) else "missing"
        if now != field:
            yield f"field {index + 1} was '{field}' and is now '{now}'"


def _changed_arguments(_, old, new):
    if new is None:
        yield "it can no longer be called, or its signature cannot be read"
        return
    matched = []
    for index, was in enumerate(old):
        name, kind = was["name"], was["kind"]
        if kind in _VARIADIC:
            now = next((each for each in new if each["kind"] == kind), None)
        elif kind == "positional_only":
            now = new[index] if index < len(new) else None
        else:
            now = next((each for each in new if each["name"] == name), None)
        if now is None:
            yield f"argument '{name}' is gone"
            continue
        matched.append(now)
        if now["kind"] not in (kind, "positional_or_keyword"):
            yield f"argument '{name}' was {kind} and is now {now['kind']}"
        elif kind in _BY_POSITION and new.index(now) != index:
            yield f"argument '{name}' moved from place {index + 1} to {new.index(now) + 1}"
        if "default" in was and was["default"] != now.get("default"):
            yield f"the default of '{name}' changed from {was['default']} to {now.get('default', 'nothing')}"
    for now in new:
        if now not in matched and "default" not in now and now["kind"] not in _VARIADIC:
            yield f"the new argument '{now['name']}' has no default"


# Any other key must keep its value.
_COMPARISONS = {
    "arguments": _changed_arguments,
    "bases": _lost,
    "choices": _lost_choices,
    "fields": _not_appended,
    "members": _lost,
    "required": _newly_required,
}


def _text(value):
    """Write a value in the same way on every machine, and with every version of Python and numpy."""
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        value = dict(value)
    if callable(value):
        return value.__name__
    return repr(value).replace(str(body_tools.DEMO_MODEL), "DEMO_MODEL")


def _arguments(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    fields = dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
    factories = {field.name: field.default_factory for field in fields if callable(field.default_factory)}
    described = []
    for each in parameters:
        described.append({"name": each.name, "kind": each.kind.name.lower()})
        if each.default is not each.empty:
            default = factories[each.name]() if each.name in factories else each.default
            described[-1]["default"] = _text(default)
    return described


def describe(name, value, instance=None):
    """Return the surface of one function, class or constant. `instance` shows a class's attributes."""
    if inspect.isclass(value) and not typing.get_origin(value):
        return _describe_class(name, value, instance)
    if inspect.isroutine(value) or (callable(value) and not typing.get_origin(value)):
        return {name: {"arguments": _arguments(value)}}
    members = typing.get_args(value) if typing.get_origin(value) is typing.Literal else value
    if isinstance(members, Mapping | tuple) and all(type(member) is str for member in members):
        return {name: {"members": list(members)}}
    return {name: {}}


def _describe_class(name, cls, instance):
    bases = [base for base in cls.__mro__[1:-1] if base.__module__ != "typing"]
    entry = {"bases": [base.__name__ for base in bases if issubclass(base, Exception | str | tuple)]}
    if issubclass(cls, enum.Enum):
        entry["bases"] = [base for base in entry["bases"] if base == "str"]
        return {name: entry} | {f"{name}.{key}": {"value": _text(v)} for key, v in cls.__members__.items()}
    own = [base for base in (cls, *bases) if base.__module__ != "builtins"]
    has_constructor = any(inspect.isfunction(getattr(cls, method)) for method in ("__init__", "__new__"))
    if has_constructor and typing.Protocol not in cls.__bases__:
        entry["arguments"] = _arguments(cls)
    if hasattr(cls, "_fields"):
        # Even a field at the end would break `first, second = result`.
        entry["tuple_fields"] = list(cls._fields)
    surface = {name: entry}
    members = [key for base in own for key in (*vars(base), *inspect.get_annotations(base))]
    for key in sorted({*members, *getattr(instance, "__dict__", ())}):
        if key.startswith("_") and key not in _SPECIAL_METHODS:
            continue
        member = inspect.getattr_static(cls, key, None)
        if isinstance(member, staticmethod | classmethod):
            surface[f"{name}.{key}"] = {"arguments": _arguments(getattr(cls, key))}
        elif callable(member):
            surface[f"{name}.{key}"] = {"arguments": (_arguments(member) or [])[1:]}
        else:
            surface[f"{name}.{key}"] = {"settable": True} if getattr(member, "fset", None) else {}
    return surface


def python_surface(modules):
    """Describe every name without an underscore in `modules`, and the classes that only a Body hands out."""
    body = body_tools.load(body_tools.DEMO_MODEL)
    solver, checker = body_tools.IKSolver(body, "l_sole"), body_tools.CollisionChecker(body)
    samples = [
        body,
        solver,
        solver.solve(body.frame_pose("l_sole", body.standard_pose), body.standard_pose),
        body_tools.Balance(body),
        checker,
        checker.rules,
        body.scene_tree(),
        body_tools.scene.ResourceManager(),
        body_tools.render(body_tools.SceneNode("empty"), size=(4, 4)),
        body_tools.ModelError(None, "cause"),
        body_tools.UnknownNameError("link", "name", ()),
    ]
    instances = {type(sample): sample for sample in samples}
    values = {"Body.frame()": type(body.frame("l_sole")), "Body.drives[]": type(body.drives[0])}
    for module in map(importlib.import_module, modules):
        names = [name for name in dir(module) if not name.startswith("_")]
        values |= {f"{module.__name__}.{name}": getattr(module, name) for name in names}
    surface = {}
    for name, value in values.items():
        surface |= describe(name, value, instances.get(value) if inspect.isclass(value) else None)
    return surface


def describe_parser(name, parser):
    """Return the surface of one command: its positionals, and an entry for each flag."""
    positionals, required, surface = [], [], {}
    for action in parser._actions:
        entry = {
            "action": type(action).__name__.strip("_"),
            "nargs": action.nargs,
            "default": _text(parser.get_default(action.dest)),
            "choices": None if action.choices is None else list(action.choices),
        }
        surface |= {f"{name} {flag}": entry for flag in action.option_strings}
        if not action.option_strings:
            positionals.append(f"positional {len(positionals) + 1}")
            surface[f"{name} {positionals[-1]}"] = entry | {"metavar": action.metavar or action.dest}
        if action.required and action.nargs != "*":
            required.append((action.option_strings or positionals)[-1])
    return {name: {"required": required}, **surface}


def command_surface():
    """Describe the parser that `body-tools` builds for each command."""
    surface = {}
    for name in COMMANDS:
        with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
            parse.side_effect = StopIteration
            try:
                main([name])
            except StopIteration:
                commands = parse.call_args.args[0]._subparsers._group_actions[0]
        surface |= describe_parser(f"body-tools {name}", commands.choices[name])
    return surface


def describe_interface(name, text):
    """Return the fields of a message, or of a service's request and reply, with their types and defaults."""
    parts = re.split(r"^---\s*$", text, flags=re.MULTILINE)
    names = [name] if len(parts) == 1 else [f"{name} request", f"{name} reply"]
    lines = [[" ".join(line.partition("#")[0].split()) for line in part.splitlines()] for part in parts]
    return {key: {"fields": list(filter(None, fields))} for key, fields in zip(names, lines, strict=True)}


def interface_surface():
    surface = {}
    for path in sorted([*PROJECT.glob("interfaces/msg/*.msg"), *PROJECT.glob("interfaces/srv/*.srv")]):
        surface |= describe_interface(path.name, path.read_text())
    return surface


def config_surface():
    values = yaml.safe_load((PROJECT / "config/body_tools.yaml").read_text())["/**"]["ros__parameters"]
    return {f"parameter {name}": {"default": _text(value)} for name, value in values.items()}


def script_surface():
    scripts = re.findall(r'"([\w-]+) = (body_tools[\w.]*:\w+)"', (PROJECT / "setup.py").read_text())
    return {f"script {name}": {"calls": target} for name, target in scripts}


def launch_surface():
    """Read the launch arguments from the source, since the ROS wheels have no `launch` to import."""
    module = ast.parse((PROJECT / "body_tools/ros/launching.py").read_text())
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    surface = {}
    for path in sorted(PROJECT.glob("launch/*.launch.py")):
        name = re.search(r"from body_tools.ros.launching import (\w+)", path.read_text())[1]
        signature = functions[name].args
        needed = [each.arg for each in signature.args[: len(signature.args) - len(signature.defaults)]]
        surface[f"body_tools.ros.launching.{name}"] = {"required": needed}
        defaults = dict(_launch_arguments(functions[name], functions))
        surface[path.name] = {"required": [key for key, default in defaults.items() if default is None]}
        for key, default in defaults.items():
            surface[f"{path.name} {key}"] = {} if default is None else {"default": default}
    return surface


def _launch_arguments(function, functions):
    """Yield the name and default of each argument that `function` declares, itself or through others."""
    for call in ast.walk(function):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            continue
        helper = functions.get(call.func.id)
        declares = "DeclareLaunchArgument" in (call.func.id, helper and ast.unparse(helper.returns))
        if declares and isinstance(call.args[0], ast.Constant):
            given = [each.value for each in call.keywords if each.arg == "default_value"] or call.args[1:2]
            yield call.args[0].value, ast.unparse(given[0]) if given else None
        elif helper:
            yield from _launch_arguments(helper, functions)


class RunningNodes:
    """Starts the three nodes on `network`, a `ros_network.Network`, and asks them what they offer."""

    def __init__(self, network):
        self._network = network
        model = str(body_tools.DEMO_MODEL)
        programs = "body_state_publisher", "body_query_server", "body_pose_publisher"
        # The monitor's topics and another body's parameters exist only when they are asked for.
        extras = {"monitor_rate": 1.0, "other_bodies": ["table"], "other_body.table.model_file": model}
        self._given = {("/", program): {} for program in programs} | {("/extras", programs[1]): extras}
        for (namespace, program), values in self._given.items():
            network.start(program, model, namespace, **values)

    def surface(self):
        surface = {}
        for (namespace, name), given in self._given.items():
            path = f"{namespace.rstrip('/')}/{name}"
            self._network.call(f"{path}/follow_reload", replaces="no model that it runs")
            found = self._names(name, namespace)
            for key, value in self._parameters(path).items():
                default = {} if key in ("model_file", *given) else {"default": _text(value)}
                found[f"parameter {key}"] = default
            surface = {f"{name} {key}": entry for key, entry in found.items()} | surface
        return dict(sorted(surface.items()))

    def _names(self, name, namespace):
        node = self._network.node
        listings = {
            "serves": node.get_service_names_and_types_by_node,
            "publishes": node.get_publisher_names_and_types_by_node,
            "subscribes to": node.get_subscriber_names_and_types_by_node,
        }
        self._network.wait(lambda: (name, namespace) in node.get_node_names_and_namespaces(), name)
        return {
            f"{verb} {topic.removeprefix('/extras')}": {"type": kinds[0]}
            for verb, listing in listings.items()
            for topic, kinds in listing(name, namespace)
            if not kinds[0].startswith(("rcl_interfaces/", "type_description_interfaces/"))
        }

    def _parameters(self, path):
        from rcl_interfaces.srv import GetParameters, ListParameters
        from rclpy.parameter import parameter_value_to_python

        names = self._network.call(f"{path}/list_parameters", ListParameters).result.names
        names = [name for name in names if not name.startswith(("qos_overrides.", "start_type_description"))]
        values = self._network.call(f"{path}/get_parameters", GetParameters, names=names).values
        return dict(zip(names, map(parameter_value_to_python, values), strict=True))
