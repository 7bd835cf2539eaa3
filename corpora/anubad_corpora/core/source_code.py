"""Digests of our own source code, which tell when something that it built is out of date.

Code is read and never imported. A digest holds no path, so it is the same in every installation.
"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import MethodType, ModuleType

import xxhash

PACKAGES = ("anubad", "anubad_smt", "anubad_nmt", "anubad_corpora")

# Many times faster than parsing, which start-up cannot afford. Our imports are all absolute.
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) import (\([^)]*\)|.+)|import ([\w.]+))")


def digest_modules(names: Iterable[str]) -> str:
    """A digest of these modules and of all that they import from our packages, at any depth."""
    found, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in found and _path(name):
            found.add(name)
            pending += _imports(name)
    return _digest(map(_source, found))


def digest_code(*code: object) -> str:
    """A digest of the code that these functions, classes or modules can run.

    A function brings the parts of its own module that it names, and the whole of each module that
    they use, so its neighbours' imports do not count. A package stands for all of its modules,
    which is the way to cover those that are imported by name at run time.
    """
    texts: list[str] = []
    modules: list[str] = []
    pending = list(code)
    while pending:
        item = pending.pop()
        if isinstance(item, partial):
            pending += [item.func, *filter(callable, [*item.args, *item.keywords.values()])]
        elif isinstance(item, ModuleType):
            modules += _members(item.__name__)
        elif _path(module := getattr(item, "__module__", "")):
            name = "self." * isinstance(item, MethodType) + getattr(item, "__name__", "")
            _follow(module, name, texts, modules)
    return _digest([*texts, digest_modules(modules)])


def pin_sources() -> None:
    """Read all the code now, so that an edit during a long run is not taken for what ran."""
    for package in PACKAGES:
        for name in _members(package):
            _source(name)


def _follow(module: str, start: str, texts: list[str], modules: list[str]) -> None:
    """Add the definitions in `module` that `start` leads to, and the modules that they use."""
    definitions, imported = _index(module)
    if start not in definitions:  # such as a lambda
        modules.append(module)
    seen, pending = set[str](), [start]
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        for node in definitions.get(name, ()):
            texts.append(ast.unparse(node))
            pending += filter(None, map(_name, ast.walk(node)))
        if name in imported:
            value = vars(sys.modules[module]).get(name)
            if isinstance(value, str | int | float):
                texts.append(f"{name} = {value!r}")
            else:
                modules.append(imported[name])


@cache
def _index(module: str) -> tuple[dict[str, list[ast.AST]], dict[str, str]]:
    """Each name's definitions, with `self.NAME` for a member; and each imported name's module."""
    definitions, imported = defaultdict[str, list[ast.AST]](list), dict[str, str]()
    for parent in ast.walk(ast.parse(_source(module))):
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.FunctionDef() | ast.ClassDef():
                    definitions["self." * isinstance(parent, ast.ClassDef) + node.name].append(node)
                case ast.Assign() | ast.AnnAssign():
                    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                    for name in (_name(part) for target in targets for part in ast.walk(target)):
                        if name and (isinstance(parent, ast.Module) or "." in name):
                            definitions[name].append(node)
                case ast.ImportFrom(module=str(origin)):
                    imported |= {a.asname or a.name: _home(origin, a.name) for a in node.names}
                case ast.Import():
                    imported |= {a.asname or a.name.partition(".")[0]: a.name for a in node.names}
    return definitions, imported


def _name(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(value=ast.Name(id="self")):
            return f"self.{node.attr}"
        case ast.Name():
            return node.id
    return None


@cache
def _imports(module: str) -> list[str]:
    found = []
    for origin, names, plain in _IMPORT.findall("\n" + _source(module)):
        if plain:
            found.append(plain)
        elif _path(origin):
            listed = re.sub(r"#.*|\bas \w+", "", names)
            found += [_home(origin, name) for name in re.findall(r"\w+|\*", listed)]
    return found


def _home(origin: str, name: str) -> str:
    """The module that `from origin import name` reads."""
    path = _path(origin)
    is_module = path and path.stem == "__init__" and _path(f"{origin}.{name}")
    return f"{origin}.{name}" if is_module else origin


def _members(module: str) -> Iterator[str]:
    path = _path(module)
    if path and path.stem == "__init__":
        for file in path.parent.rglob("[!.]*.py"):
            parts = file.relative_to(path.parent).with_suffix("").parts
            yield ".".join([module, *parts]).removesuffix(".__init__")
    elif path:
        yield module


@cache
def _path(module: str) -> Path | None:
    """The file of one of our modules, and None for any other name."""
    package, *parts = module.split(".")
    spec = find_spec(package) if package in PACKAGES else None
    if not spec or not spec.origin:
        return None
    stem = Path(spec.origin).parent.joinpath(*parts)
    return next(filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")]), None)


@cache
def _source(module: str) -> str:
    path = _path(module)
    return path.read_text(encoding="utf-8") if path else ""


def _digest(texts: Iterable[str]) -> str:
    return xxhash.xxh3_64_hexdigest("\0".join(sorted(texts)).encode())
