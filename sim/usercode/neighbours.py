"""Running a user's file, with the modules beside it kept apart from any others of their names.

Python has one table of modules, so a bot's are in it only while that bot is importing. An import
inside a function runs long after the file was loaded, and is therefore compiled as a call that
asks the bot's own `Neighbours`. Python's importing functions are exchanged for ones that do the
same as they enter the bot's code, so it does not matter under what name they are called later.
"""

import ast
import functools
import hashlib
import importlib
import importlib.util
import linecache
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from sim.base.errors import bot_raised
from sim.usercode.libraries import BOT_MODULE_PREFIX, is_library_name

GLOBAL_NAME = "__neighbours__"
_IMPORTERS = importlib.import_module, importlib.__import__, __import__
_IMPORTER_NAMES = {importer.__name__ for importer in _IMPORTERS}
_lock = threading.RLock()


def run_file(path: Path, source: bytes) -> ModuleType:
    """Run a file of bots or rules as a fresh module. Whatever it raises becomes a `BotError`."""
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    module = ModuleType(BOT_MODULE_PREFIX + digest)
    module.__file__, sys.modules[module.__name__] = str(path.resolve()), module
    # Workers on other machines do not have the file.
    cloudpickle.register_pickle_by_value(module)
    linecache.checkcache()
    neighbours = Neighbours(path.resolve().parent)
    try:
        with neighbours.importable():
            neighbours.run(source, module, str(path))
    except (Exception, SystemExit) as error:
        raise bot_raised(str(path), error, "on import") from error
    return module


class Neighbours:
    """What one bot's file can import from its folder. No file there can hide a library."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._outer_path: list[str] = []
        self._added_paths: list[str] = []
        self._found: set[str] = set()
        self._modules: dict[str, ModuleType] = {}

    def run(self, source: bytes, module: ModuleType, file: str) -> None:
        """Execute a file's source in its module. No .pyc is used, so no edit is missed."""
        tree = _OwnImports(module.__package__).visit(ast.parse(source, file))
        vars(module)[GLOBAL_NAME] = self
        exec(compile(tree, file, "exec", dont_inherit=True), vars(module))

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Inside this block, an import finds these neighbours and no other bot's."""
        importlib.invalidate_caches()
        outer = [each for each in sys.meta_path if isinstance(each, Neighbours)]
        if self in outer[:1]:
            yield
            return
        names = {*self._strangers(), *self._found}.union(*(each._found for each in outer))
        hidden = {name: sys.modules.pop(name) for name in names & sys.modules.keys()}
        self._outer_path = sys.path.copy()
        sys.modules.update({n: self._modules[n] for n in self._found & self._modules.keys()})
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            self._added_paths, sys.path[:] = self._search_path()[:-1], self._outer_path
            sys.meta_path.remove(self)
            for name in self._found & sys.modules.keys():
                self._modules[name] = sys.modules.pop(name)
            sys.modules.update(hidden)

    def call(self, importer: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with _lock, self.importable():
            return importer(*args, **kwargs)

    def localised(self, value: Any) -> Any:
        """An importing function that finds these neighbours. Any other value stays as it is."""
        if not any(value is importer for importer in _IMPORTERS):
            return value
        return functools.wraps(value)(lambda *args, **kwargs: self.call(value, *args, **kwargs))

    def module(self, name: str) -> ModuleType:
        """What `import name as module` gives."""
        if name not in self._modules:
            self._modules[name] = self.call(importlib.import_module, name)
        return self._modules[name]

    def member(self, name: str, member: str) -> Any:
        """What `from name import member` gives."""
        module = self.module(name)
        with suppress(AttributeError):
            return self.localised(getattr(module, member))
        return self.module(f"{name}.{member}")

    def has(self, name: str) -> bool:
        """Whether a module of this name is among the neighbours."""
        top = name.partition(".")[0]
        return top in self._modules or (top.isidentifier() and bool(self.find_spec(top, None)))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        """Tell the import system where a neighbour is; None for any other module."""
        if path is None and not is_library_name(name):
            spec = PathFinder.find_spec(name, self._search_path())
        elif path is not None and name.partition(".")[0] in self._found:
            spec = PathFinder.find_spec(name, path)
        else:
            return None
        if spec and spec.origin is None:
            spec = _package_without_init(spec)
        if spec:
            self._found.add(name)
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _Loader(name, spec.loader.path, self)
        return spec

    def _search_path(self) -> list[str]:
        """Where to look for modules: what the bot has put on `sys.path`, and then its folder."""
        importing = self in sys.meta_path
        added = [entry for entry in sys.path if entry not in self._outer_path] if importing else []
        return [*dict.fromkeys([*added, *self._added_paths]), str(self._folder)]

    def _strangers(self) -> list[str]:
        """Imported modules that have a neighbour's name but come from somewhere else."""
        names = {file.name.partition(".")[0] for file in self._folder.glob("*")}
        strangers = {
            name
            for name in names & sys.modules.keys()
            if (spec := PathFinder.find_spec(name, [str(self._folder)]))
            and not is_library_name(name)
            and _place(spec) != _place(getattr(sys.modules[name], "__spec__", None))
        }
        imported = list(sys.modules) if strangers else []
        return [name for name in imported if name.partition(".")[0] in strangers]


def is_localised(value: object) -> bool:
    """Whether a value is an importing function from `Neighbours.localised`."""
    return isinstance(value, FunctionType) and vars(value).get("__wrapped__") in _IMPORTERS


def _place(spec: ModuleSpec | None) -> Path | None:
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    return Path(place).resolve() if place else None


def _package_without_init(spec: ModuleSpec) -> ModuleSpec | None:
    """A bare folder as a package, fixed so that it does not follow `sys.path`; None if no code."""
    folders = list(spec.submodule_search_locations or ())
    if not any(any(Path(f).glob(pattern)) for f in folders for pattern in ("*.py", "*/*.py")):
        return None
    spec.submodule_search_locations = folders
    return spec


class _Loader(SourceFileLoader):
    """Runs a neighbour's source as that of the bot's own file is run."""

    def __init__(self, name: str, path: str, neighbours: Neighbours) -> None:
        super().__init__(name, path)
        self._neighbours = neighbours

    def exec_module(self, module: ModuleType) -> None:
        self._neighbours.run(self.get_data(self.path), module, self.path)


class _OwnImports(ast.NodeTransformer):
    """Turns `import helpers` in a function into `helpers = __neighbours__.module("helpers")`."""

    def __init__(self, package: str | None) -> None:
        self._package, self._depth = package, 0

    def visit(self, node: ast.AST) -> Any:
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        self._depth += is_function
        node = super().visit(node)
        self._depth -= is_function
        if not _may_give_importer(node):
            return node
        (line,) = _in_place_of(node, [f"{GLOBAL_NAME}.localised()"])
        line.value.args = [node]
        return line.value

    def visit_Import(self, node: ast.Import) -> Any:
        if not self._depth or all(
            is_library_name(each.name.partition(".")[0]) for each in node.names
        ):
            return node
        lines = []
        for each in node.names:
            bound = each.name if each.asname else each.name.partition(".")[0]
            lines.append(f"{GLOBAL_NAME}.module({each.name!r})")
            lines.append(f"{each.asname or bound} = {GLOBAL_NAME}.module({bound!r})")
        return _in_place_of(node, lines)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        try:
            name = importlib.util.resolve_name(
                "." * node.level + (node.module or ""), self._package
            )
        except ImportError:  # it fails when it is run, as it should
            return node
        members = [(each.asname or each.name, each.name) for each in node.names]
        if name == "importlib" and members == [("*", "*")]:
            members = [(each, each) for each in importlib.__all__]
        is_late = self._depth and not is_library_name(name.partition(".")[0])
        if not (is_late or any(member in _IMPORTER_NAMES for _, member in members)):
            return node
        fetch = f"{GLOBAL_NAME}.member"
        return _in_place_of(node, [f"{to} = {fetch}({name!r}, {of!r})" for to, of in members])


def _may_give_importer(node: object) -> bool:
    """Whether an expression fetches something by the name that an importing function has."""
    match node:
        case (
            ast.Attribute(attr=name, ctx=ast.Load())
            | ast.Name(id="__import__" as name, ctx=ast.Load())
            | ast.Subscript(slice=ast.Constant(value=name), ctx=ast.Load())
            | ast.Call(args=[_, ast.Constant(value=name), *_])
        ):
            return name in _IMPORTER_NAMES
    return False


def _in_place_of(node: ast.AST, lines: list[str]) -> list[Any]:
    """Statements that a traceback shows as the node's own line."""
    module = ast.parse("\n".join(lines))
    for each in ast.walk(module):
        ast.copy_location(each, node)
    return module.body
