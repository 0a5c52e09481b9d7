"""The part of CEL that conditions may use, as a tree. Google's library parses and type-checks it."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from cel_expr_python import cel
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from remit.rules.operations import FUNCTIONS, Failure, regex_test
from remit.text import quote, suggestion

VARIABLES = ("args", "tool", "agent_id", "context")
NAMED_FUNCTIONS = ("has", "size", "startsWith", "endsWith", "contains", "matches", "all", "exists")
AND, OR, CHOICE = "_&&_", "_||_", "_?_:_"


@dataclass(frozen=True, slots=True)
class Constant:
    value: bool | int | float | str | None
    # Python holds that 1, 1.0 and True are equal. Trees that differ in this way must not be.
    kind: type


@dataclass(frozen=True, slots=True)
class Variable:
    """An index into the scope: `VARIABLES`, then the variable of each enclosing `all` or `exists`."""

    slot: int
    name: str


@dataclass(frozen=True, slots=True)
class Select:
    operand: "Expression"
    field: str


@dataclass(frozen=True, slots=True)
class Has:
    operand: "Expression"
    field: str


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or function under CEL's name for it. A receiver is the first argument."""

    function: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class ListOf:
    items: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class MapOf:
    keys: tuple[str, ...]
    values: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Quantifier:
    """`over.all(variable, body)`, or `exists` if not `every`."""

    every: bool
    over: "Expression"
    variable: Variable
    body: "Expression"


Expression = Constant | Variable | Select | Has | Call | ListOf | MapOf | Quantifier


FieldPath = tuple[str, ...]


def children(node: Expression) -> tuple[Expression, ...]:
    match node:
        case Select(operand) | Has(operand):
            return (operand,)
        case Call(_, parts) | ListOf(parts) | MapOf(_, parts):
            return parts
        case Quantifier(_, over, _, body):
            return over, body
    return ()


def walk(node: Expression) -> Iterator[Expression]:
    yield node
    for child in children(node):
        yield from walk(child)


def field_path(node: Expression) -> FieldPath | None:
    """The member of `args` or `context` that a node stands for, if it names one outright."""
    match node:
        case Variable(slot, name) if slot in (0, 3):
            return (name,)
        case Select(operand, name) | Has(operand, name) | Call("_[_]", (operand, Constant(str(name)))):
            return (*above, name) if (above := field_path(operand)) else None
    return None


class ConditionError(ValueError):
    """A condition that is refused. Each fault is an index into its text and a message."""

    def __init__(self, faults: list[tuple[int, str]]) -> None:
        super().__init__("; ".join(message for _, message in faults))
        self.faults = faults


@cache
def _environment() -> Any:
    members = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    return cel.NewEnv(variables=dict.fromkeys(VARIABLES, members) | {"agent_id": cel.Type.STRING})


@lru_cache(maxsize=16_384)
def parse_condition(text: str) -> Expression:
    """Raises `ConditionError`."""
    if "\0" in text:
        raise ConditionError([(text.index("\0"), "a NUL character must be written as `\\x00`")])
    try:
        compiled = _environment().compile(text)
    except RuntimeError as error:
        raise ConditionError(_library_faults(text, str(error))) from None
    except UnicodeDecodeError as error:  # its report can cite half of a character
        raise ConditionError(_library_faults(text, error.object.decode(errors="ignore"))) from None
    checked = _fields(_fields(compiled.serialize())[2][0])
    reader = _TreeReader(checked)
    tree = reader.read(checked[4][0], VARIABLES)
    if compiled.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        reader.faults.append((0, "a condition must be true or false; compare this value with something"))
    if reader.faults:
        raise ConditionError(sorted(reader.faults))
    return tree


def _library_faults(text: str, report: str) -> list[tuple[int, str]]:
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    faults = []
    for line, column, message in re.findall(r"ERROR: <input>:(-?\d+):(-?\d+): (.*)", report):
        index = line_starts[min(max(int(line), 1), len(line_starts)) - 1] + max(int(column), 1) - 1
        if undeclared := re.match(r"undeclared reference to '(.*?)'", message):
            name = undeclared[1].lstrip(".").partition(".")[0]
            known = NAMED_FUNCTIONS if text[index : index + 1] == "(" else VARIABLES
            # The library points at the last dot of `name.a.b`, or at the bracket of a call.
            index = max(text.rfind(undeclared[1].rpartition(".")[0] or name, 0, index + len(name)), 0)
            faults.append((index, f"{quote(name)} is not known here; {suggestion(name, known)}"))
        else:
            faults.append((index, f"not valid CEL: {quote(message.removesuffix(' [INVALID_ARGUMENT]'))}"))
    return faults or [(0, f"too long or too deeply nested for CEL ({quote(report)}); split the rule")]


def _fields(message: bytes) -> defaultdict[int, list[Any]]:
    """A protobuf message by field number. The generated classes of cel.expr would bring gRPC with them."""
    fields = defaultdict(list)
    unknown: Any = UnknownFieldSet(Empty.FromString(message))
    for field in unknown:
        fields[field.field_number].append(field.data)
    return fields


def _text(values: list[bytes]) -> str:
    return values[0].decode() if values else ""


class _TreeReader:
    """Reads a cel.expr.CheckedExpr. The numbers are the fields of cel/expr/syntax.proto."""

    def __init__(self, checked: defaultdict[int, list[Any]]) -> None:
        self.faults: list[tuple[int, str]] = []
        self._source_info = checked[5]

    def _refuse(self, node: defaultdict[int, list[Any]], message: str) -> Expression:
        positions = map(_fields, _fields(self._source_info[0])[4])
        self.faults.append((next((sum(p[2]) for p in positions if p[1] == node[2]), 0), message))
        return Constant(None, type(None))

    def read(self, message: bytes, scope: tuple[str, ...]) -> Expression:
        node = _fields(message)
        kind = max(node)
        body = _fields(node[kind][0])
        match kind:
            case 3:
                return self._constant(node, body)
            case 4:
                name = _text(body[1])
                if name not in scope:
                    return self._refuse(node, f"{quote(name)} is not known here; {suggestion(name, scope)}")
                return Variable(len(scope) - 1 - scope[::-1].index(name), name)
            case 5:
                return (Has if any(body[3]) else Select)(self.read(body[1][0], scope), _text(body[2]))
            case 6:
                return self._call(node, body, scope)
            case 7:
                return ListOf(tuple(self.read(item, scope) for item in body[1]))
            case 8:
                return self._map(node, body, scope)
            case _:
                return self._quantifier(node, body, scope)

    def _constant(self, node: defaultdict[int, list[Any]], body: dict[int, list[Any]]) -> Expression:
        ((kind, (raw,)),) = body.items()
        value: bool | int | float | str | None
        match kind:
            case 1:
                value = None
            case 2:
                value = bool(raw)
            case 3 | 5:
                (value,) = struct.unpack("<q" if kind == 3 else "<d", struct.pack("<Q", raw))
            case 6:
                value = raw.decode()
            case _:
                return self._refuse(node, "JSON has no unsigned numbers or bytes; drop the `u` or `b`")
        return Constant(value, type(value))

    def _call(
        self, node: defaultdict[int, list[Any]], body: dict[int, list[Any]], scope: tuple[str, ...]
    ) -> Expression:
        function = _text(body[2])
        arguments = tuple(self.read(argument, scope) for argument in body[1] + body[3])
        if function not in FUNCTIONS and function not in (AND, OR, CHOICE):
            return self._refuse(node, _unsupported(quote(function)))
        match function, arguments:
            case "matches", (_, Constant(str(pattern))) if isinstance(fault := regex_test(pattern), Failure):
                return self._refuse(_fields(body[3][-1]), fault.cause)
        return Call(function, arguments)

    def _map(
        self, node: defaultdict[int, list[Any]], body: dict[int, list[Any]], scope: tuple[str, ...]
    ) -> Expression:
        entries = [_fields(entry) for entry in body[2]]
        keys = [self.read(key, scope) for entry in entries for key in entry[3]]
        names = tuple(key.value for key in keys if isinstance(key, Constant) and isinstance(key.value, str))
        if body[1] or len(set(names)) != len(entries):
            return self._refuse(node, "the keys of a map must be distinct quoted strings")
        return MapOf(names, tuple(self.read(entry[4][0], scope) for entry in entries))

    def _quantifier(
        self, node: defaultdict[int, list[Any]], body: dict[int, list[Any]], scope: tuple[str, ...]
    ) -> Expression:
        # The parser expands macros into loops. Only those of `all` and `exists` step by && and ||.
        step = _fields(_fields(body[6][0])[6][0])
        function = _text(step[2])
        if function not in (AND, OR):
            return self._refuse(node, _unsupported("a `map`, `filter` or `exists_one`"))
        variable = Variable(len(scope), _text(body[1]))
        test = self.read(step[3][1], (*scope, variable.name))
        return Quantifier(function == AND, self.read(body[2][0], scope), variable, test)


def _unsupported(what: str) -> str:
    return f"{what} is not supported in conditions, which have {', '.join(NAMED_FUNCTIONS)}"
