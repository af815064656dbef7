"""Calling functions in another process, with nothing but plain data passing between the two.

A message is one line of JSON. Numbers, strings, containers, numeric arrays and the state of a
random generator are copied. Anything else stays where it is, and the other side gets a `Remote`
through which it can call it. Decoding never runs code, so neither side need trust the other.
"""

import builtins
import inspect
import json
import threading
from base64 import b64decode, b64encode
from collections.abc import Iterator, KeysView, MutableSequence, Sequence, ValuesView
from itertools import islice
from typing import IO, Any

import numpy as np

from .errors import ErrorInfo, describe_error

MAX_MESSAGE = 8_000_000
#: How many calls from the other side one call of ours may serve.
MAX_CALLBACKS = 50_000
OUT_OF_MEMORY_EXIT_CODE = 77
_JSON_SCALARS = {type(None), bool, int, float, str}


class ProtocolError(BaseException):
    """The other side exited or sent an invalid message. Not an Exception, so no check hides it."""


class Remote:
    """An object of the other process."""

    def __init__(self, peer: "Peer", handle: int, parameters: Any = None) -> None:
        self.peer, self.handle = peer, handle
        if parameters is not None:
            self.__name__ = "your function"
            self.__signature__ = inspect.Signature(
                [
                    inspect.Parameter(name, kind, default=default[0] if default else inspect._empty)
                    for name, kind, *default in parameters
                ]
            )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.peer.call(self.handle, args, kwargs)

    def __repr__(self) -> str:
        return "a function or other object"


#: A subclass of one of these, such as a namedtuple, arrives as plain data that has a `handle`.
#: Sent back, it becomes the original object again.
_CONTAINER_PROXIES = {base: type(base.__name__, (base,), {}) for base in (tuple, list, dict)}


class Peer:
    """One end of a pair of pipes. The other end can call `exported` by index.

    Attributes
    ----------
    remote_errors
        The exceptions that calls have raised on the other side.
    """

    def __init__(self, reader: IO[bytes], writer: IO[bytes], exported: Sequence[Any] = ()) -> None:
        self.reader, self.writer = reader, writer
        self.exported: list[Any] = list(exported)
        self.remote_errors: list[ErrorInfo] = []
        self._lock = threading.RLock()  # An answer may call back from several threads.

    def call(self, handle: int, args: Any, kwargs: Any) -> Any:
        with self._lock:
            return self._call(handle, args, kwargs)

    def _call(self, handle: int, args: Any, kwargs: Any) -> Any:
        self._send("call", [handle, args, kwargs])
        for _ in range(MAX_CALLBACKS):
            kind, body = self._receive()
            if kind == "call":
                self._serve_call(body)
                continue
            try:
                if kind == "return":
                    result, args_after, kwargs_after = body
                    _copy_back([*args, *kwargs.values()], [*args_after, *kwargs_after.values()])
                    return result
                self.remote_errors.append(parse_error_info(body))
                remote_error = _make_exception(self.remote_errors[-1])
            except Exception as error:
                raise ProtocolError from error
            raise remote_error
        raise ProtocolError(f"called its argument more than {MAX_CALLBACKS:,} times")

    def serve(self) -> None:
        while True:
            self._serve_call(self._receive()[1])

    def invoke(self, handle: int, args: Any, kwargs: Any) -> Any:
        return self.exported[handle](*args, **kwargs)

    def _serve_call(self, body: Any) -> None:
        try:
            handle, args, kwargs = body
            self._send("return", [self.invoke(handle, args, kwargs), args, kwargs])
        except (ProtocolError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            self._send("raise", list(describe_error(error)))

    def _send(self, kind: str, body: Any) -> None:
        line = json.dumps([kind, self._encode(body, {})]).encode()
        if len(line) >= MAX_MESSAGE:
            raise ValueError(f"the result is larger than {MAX_MESSAGE // 10**6} MB")
        try:
            self.writer.write(line + b"\n")
            self.writer.flush()
        except OSError as error:
            raise ProtocolError from error

    def _receive(self) -> tuple[str, Any]:
        try:
            kind, body = json.loads(self.reader.readline(MAX_MESSAGE))
            return kind, self._decode(body, {})
        except Exception as error:
            raise ProtocolError from error

    def _encode(self, value: Any, arrays: dict[int, Any]) -> Any:
        if type(value) in _JSON_SCALARS:
            return value
        if type(value) is list:
            return [self._encode(item, arrays) for item in value]
        if type(value) is tuple:
            return {"tuple": [self._encode(item, arrays) for item in value]}
        if type(value) is dict:
            return {"dict": [self._encode(list(pair), arrays) for pair in value.items()]}
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
            # One array in two places must still be one array on the other side.
            if id(value) in arrays:
                return {"again": arrays[id(value)][0]}
            arrays[id(value)] = len(arrays), value
            data = b64encode(value.tobytes()).decode()
            return {"array": [value.dtype.str, value.shape, data, isinstance(value, np.generic)]}
        if isinstance(value, np.ndarray | np.generic):
            return self._encode(value.tolist(), arrays)
        if isinstance(value, int | float | str):  # a subclass, such as an IntEnum
            return value
        if isinstance(value, Remote) or type(value) in _CONTAINER_PROXIES.values():
            return {"local": value.handle}
        for base in _CONTAINER_PROXIES:
            if isinstance(value, base):
                return {"container": [self._export(value), self._encode(base(value), arrays)]}
        if isinstance(value, MutableSequence):  # such as a deque
            return {"container": [self._export(value), self._encode(list(value), arrays)]}
        if isinstance(value, range | Iterator | KeysView | ValuesView):
            return [self._encode(item, arrays) for item in islice(value, 1_000_000)]
        if isinstance(value, np.random.Generator):
            return {"generator": value.bit_generator.state}
        if isinstance(value, complex):
            return {"complex": [value.real, value.imag]}
        if value is ...:
            return {"ellipsis": None}
        if hasattr(type(value), "__array__"):  # a pandas Series, for example
            return self._encode(np.asarray(value), arrays)
        if hasattr(type(value), "__float__"):  # a Fraction or a Decimal
            return float(value)
        return {"remote": [self._export(value), _describe_parameters(value)]}

    def _export(self, value: Any) -> int:
        self.exported.append(value)
        return len(self.exported) - 1

    def _decode(self, value: Any, arrays: dict[int, Any]) -> Any:
        if type(value) in _JSON_SCALARS:
            return value
        match value:
            case list():
                return [self._decode(item, arrays) for item in value]
            case {"array": [dtype, shape, data, scalar]} if np.dtype(dtype).kind in "biufc":
                array = np.frombuffer(b64decode(data), dtype).reshape(shape).copy()
                return arrays.setdefault(len(arrays), array[()] if scalar else array)
            case {"again": index}:
                return arrays[index]
            case {"tuple": items}:
                return tuple(self._decode(items, arrays))
            case {"dict": pairs}:
                return dict(self._decode(pairs, arrays))
            case {"generator": state}:
                rng = np.random.default_rng(0)
                rng.bit_generator.state = state
                return rng
            case {"complex": [real, imaginary]}:
                return complex(real, imaginary)
            case {"ellipsis": _}:
                return ...
            case {"local": handle}:
                return self.exported[handle]
            case {"container": [handle, items]}:
                items = self._decode(items, arrays)
                proxy = _CONTAINER_PROXIES[type(items)](items)
                proxy.handle = handle
                return proxy
            case {"remote": [handle, parameters]}:
                return Remote(self, handle, parameters)
        raise ValueError("not a known kind of value")


def _describe_parameters(value: Any) -> Any:
    """A callable's signature, with None for each default that is not a number."""
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        return None
    return [
        [p.name, p.kind]
        + [p.default if type(p.default) in (int, float, bool) else None]
        * (p.default is not p.empty)
        for p in signature.parameters.values()
    ]


def _copy_back(originals: list[Any], copies: list[Any]) -> None:
    """Apply to a call's arguments the changes that the other side made to their copies."""
    for old, new in zip(originals, copies):
        if isinstance(old, np.ndarray) and old.flags.writeable and old.shape == np.shape(new):
            old[...] = new
        elif isinstance(old, np.random.Generator):
            old.bit_generator.state = new.bit_generator.state
        elif isinstance(old, list | tuple):
            _copy_back(list(old), list(new))


def parse_error_info(fields: Any) -> ErrorInfo:
    """An `ErrorInfo` of bounded size from the other side's untrusted `fields`."""
    type_name, message, location, is_environmental = fields
    texts = str(type_name)[:60], str(message)[:500], str(location)[:500]
    return ErrorInfo(*texts, bool(is_environmental))


def _make_exception(info: ErrorInfo) -> Exception:
    """An exception with the name and text of the other side's, and the line that raised it."""
    is_catchable = info.type_name in ("NotImplementedError", "ValueError", "ZeroDivisionError")
    base = getattr(builtins, info.type_name) if is_catchable else Exception
    return type(info.type_name, (base,), {"answer_line": info.location})(info.message)
