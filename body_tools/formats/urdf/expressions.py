"""Evaluates xacro's `${...}` expressions without `eval`: arithmetic, text and containers, and no more."""

from __future__ import annotations

import ast
import functools
import itertools
import math
import operator
import string
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from body_tools.formats.reading.limits import MAX_XACRO_ITEMS

_TOO_MANY_ITEMS = f"past the limit of {MAX_XACRO_ITEMS:,} items in one expression"
_LONGEST_EXPRESSION = 10_000
_MOST_INTEGER_BITS = 4096

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}
_DISPLAYS: dict[type, Callable[..., Any]] = {ast.List: list, ast.Tuple: tuple, ast.Set: set}
_METHODS = {
    str: "count endswith find format index isdigit join lower lstrip partition removeprefix removesuffix "
    "replace rsplit rstrip split startswith strip title upper capitalize",
    list: "append copy count extend index insert pop remove reverse",
    tuple: "count index",
    dict: "copy get items keys pop setdefault update values",
}
# Of the functions that xacro offers, these reach the interpreter's insides or can run for ever.
_REFUSED = frozenset([vars, type, math.factorial, math.comb, math.perm])


class Refused(Exception):
    """Raised for an expression or a substitution that a model may not use."""


def evaluate(expression: str, symbols: Mapping[str, Any], more: Mapping[str, Any] | None = None) -> Any:
    """Takes the place of xacro's `safe_eval`. Only what `symbols` holds can be called."""
    return _Evaluator(symbols, more or {}, itertools.count()).value(_parse(expression.strip()))


@functools.lru_cache(maxsize=4096)
def _parse(expression: str) -> ast.expr:
    if len(expression) > _LONGEST_EXPRESSION:
        raise Refused("the expression is too long")
    return ast.parse(expression, "<expression>", "eval").body


class _Evaluator:
    def __init__(self, symbols: Mapping[str, Any], bound: Mapping[str, Any], rounds: Iterator[int]) -> None:
        self._symbols, self._bound, self._rounds = symbols, bound, rounds

    def value(self, node: ast.expr | None) -> Any:
        match node:
            case None:
                return None
            case ast.Constant(value=constant):
                return constant
            case ast.Name(id=name):
                return _permitted(self._look_up(name), name)
            case ast.Attribute(value=owner, attr=name):
                return _permitted(_attribute(self.value(owner), name), name)
            case ast.Subscript(value=owner, slice=index):
                return _permitted(self.value(owner)[self.value(index)], "this item")
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(self.value(lower), self.value(upper), self.value(step))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.value(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _operate(op, self.value(left), self.value(right))
            case ast.BoolOp(op=op, values=operands):
                for operand in operands:
                    if bool(result := self.value(operand)) == isinstance(op, ast.Or):
                        break
                return result
            case ast.Compare():
                return self._compare(node)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self.value(body if self.value(test) else otherwise)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return _DISPLAYS[type(node)](self._values(items))
            case ast.Dict(keys=keys, values=values) if None not in keys:
                return {self.value(key): self.value(item) for key, item in zip(keys, values, strict=True)}
            case ast.Call(func=function, args=arguments, keywords=keywords):
                named: dict[str, Any] = {}
                for keyword in keywords:
                    given = self.value(keyword.value)
                    named.update(given if keyword.arg is None else {keyword.arg: given})
                return _permitted(self.value(function)(*self._values(arguments), **named), "this result")
            case ast.ListComp(elt=item, generators=loops) | ast.GeneratorExp(elt=item, generators=loops):
                return [scope.value(item) for scope in self._scopes(loops)]
            case ast.JoinedStr(values=pieces):
                return "".join(self._values(pieces))
            case ast.FormattedValue(value=item, format_spec=spec, conversion=-1):
                return format(self.value(item), self.value(spec) or "")
        raise Refused(f"{type(node).__name__} expressions are not allowed in a model")

    def _look_up(self, name: str) -> Any:
        try:
            return self._bound[name] if name in self._bound else self._symbols[name]
        except KeyError:
            raise NameError(f"name '{name}' is not defined") from None

    def _values(self, nodes: list[ast.expr]) -> Iterator[Any]:
        for node in nodes:
            yield from self.value(node.value) if isinstance(node, ast.Starred) else [self.value(node)]

    def _compare(self, node: ast.Compare) -> bool:
        left = self.value(node.left)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand)
            if not _OPERATORS[type(op)](left, right):
                return False
            left = right
        return True

    def _scopes(self, loops: list[ast.comprehension]) -> Iterator[_Evaluator]:
        if not loops:
            yield self
            return
        target = loops[0].target
        names = [ast.unparse(name) for name in (target.elts if isinstance(target, ast.Tuple) else [target])]
        for item in self.value(loops[0].iter):
            if next(self._rounds) > MAX_XACRO_ITEMS:
                raise Refused(_TOO_MANY_ITEMS)
            bound = dict(zip(names, item if isinstance(target, ast.Tuple) else [item], strict=True))
            scope = _Evaluator(self._symbols, {**self._bound, **bound}, self._rounds)
            if all(scope.value(condition) for condition in loops[0].ifs):
                yield from scope._scopes(loops[1:])


def _permitted(value: Any, name: str) -> Any:
    if callable(value) and value in _REFUSED:
        raise Refused(f"{name} is not allowed in a model")
    if isinstance(value, range) and value[MAX_XACRO_ITEMS:]:
        raise Refused(_TOO_MANY_ITEMS)
    return value


def _attribute(owner: Any, name: str) -> Any:
    """A dotted name in one of xacro's mappings, or a harmless method."""
    if isinstance(owner, dict) and name in owner:
        return owner[name]
    if not any(isinstance(owner, kind) and name in names.split() for kind, names in _METHODS.items()):
        raise Refused(f"'{name}' is no key here, and no method that a model may call")
    if name == "format" and any(mark in field for field in _field_names(owner) for mark in ".["):
        raise Refused("a format field may not look up attributes or items")
    return getattr(owner, name)


def _field_names(template: str) -> Iterator[str]:
    for _, name, spec, _ in string.Formatter().parse(template):
        yield name or ""
        yield from _field_names(spec or "")


def _operate(op: ast.operator, left: Any, right: Any) -> Any:
    integers = isinstance(left, int) and isinstance(right, int)
    if isinstance(op, ast.Pow) and integers and left.bit_length() * right > _MOST_INTEGER_BITS:
        raise Refused("the power is too large")
    return _OPERATORS[type(op)](left, right)
