"""Identifies a plugin's code, so that the core uses no cached reply or finished run once it has changed.

The plugin's own modules are identified by their content, and installed packages by their versions. They are found by
reading the source. Nothing is imported, because a plugin may put off a slow import until it is needed.
"""

import ast
import functools
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

# This stands for the SDK itself, so that upgrading it keeps the cache. Raise it when the SDK changes a result.
SDK_ENGINE = 1
SDK_FOLDER = Path(__file__).resolve().parent
# This plugin ships in the SDK's folder, but its code is identified as any other plugin's is.
BUNDLED_PLUGIN_FOLDER = SDK_FOLDER / "transformers_plugin"
# Python imports these by itself, for every program.
SITE_MODULES = ("sitecustomize", "usercustomize")


class Sources:
    """The code that some components run."""

    def __init__(self, components: Sequence[type]) -> None:
        # This is true if any of the plugin's own code mentions a component's task.
        self.reads_task = False
        # These map each of the plugin's own files to its checksum, and each installed package to its version.
        self.files: dict[Path, str] = {}
        self.packages: dict[str, str] = {}
        self.seen_imports: set[str] = set()
        # A package that defines a component is the plugin's own, even if it is installed.
        defining = {base.__module__ for component in components for base in component.__mro__}
        self.own_packages = {top_level(name) for name in defining} - {"langkern"}

        for name in sorted(defining - {"langkern.components"}):
            self.add_module(sys.modules.get(name))
        # This finds modules that were imported by a computed name, which the source does not show.
        for name, module in list(sys.modules.items()):
            if name not in SITE_MODULES and self.is_own(name, file_of(module)):
                self.add_module(module)

    def checksum(self) -> str:
        """Return the hash that goes into cache keys. Moving the files does not change it."""
        record = {
            "sdk": SDK_ENGINE,
            "python": list(sys.version_info[:2]),
            "files": sorted([path.name, digest] for path, digest in self.files.items()),
            "packages": self.packages,
        }
        return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()

    def is_own(self, name: str, path: Path | None) -> bool:
        """Report whether a module belongs to the plugin, and not to Python, the SDK or an installed package."""
        if path is None or is_standard(path):
            return False
        if path.is_relative_to(SDK_FOLDER):
            return path.is_relative_to(BUNDLED_PLUGIN_FOLDER)
        top = top_level(name)
        if top in self.own_packages:
            return True
        return not in_site_packages(path) and not distributions_at(top, path)

    def add_module(self, module: object) -> None:
        """Record a module that has been loaded, and those of the plugin's own that it refers to."""
        path = file_of(module)
        if path is None or is_standard(path) or path in self.files:
            return
        self.add_file(path, vars(module).get("__package__") or "")
        # A module that was loaded from a path is not in sys.modules.
        for value in list(vars(module).values()):
            if file_of(value) and self.is_own(value.__name__, file_of(value)):
                self.add_module(value)

    def add_file(self, path: Path, package: str) -> None:
        """Record one of the plugin's own files, and follow every import in it, inside functions too."""
        if path in self.files:
            return
        content = read_source(path)
        # An installer writes the interpreter's full path into a script's first line.
        without_shebang = re.sub(rb"\A#!.*", b"", content)
        self.files[path] = hashlib.sha256(without_shebang).hexdigest()

        try:
            tree = ast.parse(content)
        except (SyntaxError, ValueError):
            return  # it is compiled, or will fail when it is imported
        for node in ast.walk(tree):
            text = string_literal(node)
            if text == "task" or (isinstance(node, ast.Attribute) and node.attr == "task"):
                self.reads_task = True
            # A string that names a script nearby may be loaded or run by its path.
            if re.fullmatch(r"[\w./-]{1,200}\.py", text) and (path.parent / text).is_file():
                self.add_file((path.parent / text).resolve(), "")
            for name in imported_names(node, package):
                self.add_import(name, path.parent)

    def add_import(self, name: str, importer_folder: Path) -> None:
        """Record what importing a name would run: the plugin's own files, or an installed package."""
        if name in self.seen_imports:
            return
        self.seen_imports.add(name)
        for spec in find_specs(name, importer_folder):
            if not spec.has_location or spec.origin is None:
                continue  # it is built in, or is a namespace package
            path = Path(spec.origin).resolve()
            if self.is_own(spec.name, path):
                self.add_file(path, spec.parent or "")
            elif not path.is_relative_to(SDK_FOLDER) and not is_standard(path):
                owners = distributions_at(top_level(spec.name), path)
                for distribution in owners:
                    self.add_distribution(distribution)
                if not owners:
                    self.add_file(path, spec.parent or "")

    def add_distribution(self, distribution: importlib.metadata.Distribution) -> None:
        """Record an installed package's version, and those of the packages that it requires."""
        name = re.sub(r"[-_.]+", "-", distribution.metadata["Name"]).lower()
        if name in self.packages or name == "langkern":
            return
        self.packages[name] = distribution.version
        if distribution.read_text("direct_url.json"):
            # A package that is installed from a folder or a repository can change and keep its version.
            hashes = [f.hash.value for f in distribution.files or [] if f.hash and is_library_source(f)]
            self.packages[name] += " " + hashlib.sha256(" ".join(sorted(hashes)).encode()).hexdigest()
        for requirement in distribution.requires or []:
            required, _, condition = requirement.partition(";")
            if "extra" in condition:
                continue
            required_name = re.split(r"[^\w.-]", required.strip())[0]
            for other in importlib.metadata.distributions(name=required_name):
                self.add_distribution(other)


def top_level(module_name: str) -> str:
    """Return the first part of a name, such as "a" for "a.b.c"."""
    return module_name.partition(".")[0]


def string_literal(node: ast.AST) -> str:
    """Return the value of a string literal, or "" for any other node."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ""


def is_library_source(file: importlib.metadata.PackagePath) -> bool:
    """Report whether a package's file is code. Scripts and editable finders are left out, since they hold paths."""
    return file.suffix in (".py", ".so") and file.parts[0] != ".." and not file.name.startswith("__editable__")


def file_of(module: object) -> Path | None:
    """Return a module's file. It is None for a module without one, and for any object that is not a module."""
    if not issubclass(type(module), ModuleType):
        return None
    # Some libraries have modules that import more on any access to an attribute, which vars() avoids.
    name = vars(module).get("__file__")
    return existing_path(name) if isinstance(name, str) else None


@functools.cache
def existing_path(name: str) -> Path | None:
    """Return the absolute path of a file that exists, or that lies in a zip file. Otherwise return None."""
    path = Path(name).resolve()
    return path if path.is_file() or archive_of(path) else None


def archive_of(path: Path) -> Path | None:
    """Return the zip file that a path leads into, if there is one."""
    return next((parent for parent in path.parents if parent.is_file()), None)


def read_source(path: Path) -> bytes:
    """Return a module's source, or the whole of the zip file that holds it."""
    return (archive_of(path) or path).read_bytes()


def in_site_packages(path: Path) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


@functools.cache
def is_standard(path: Path) -> bool:
    """Report whether a file belongs to Python's standard library."""
    library = Path(ast.__file__).resolve().parent
    return path.is_relative_to(library) and not in_site_packages(path)


@functools.cache
def distributions_by_module() -> dict[str, list[importlib.metadata.Distribution]]:
    """Map each top-level module to the installed packages that have files in it."""
    owners: dict[str, list[importlib.metadata.Distribution]] = {}
    for distribution in importlib.metadata.distributions():
        record = distribution.read_text("RECORD")
        if record is not None:
            tops = set(re.findall(r"^\w+", record, re.MULTILINE))
        elif in_site_packages(install_folder(distribution)):
            tops = set((distribution.read_text("top_level.txt") or "").split())
        else:
            continue  # a build left it in a source folder
        for top in tops:
            owners.setdefault(top, []).append(distribution)
    return owners


def distributions_at(top: str, path: Path) -> list[importlib.metadata.Distribution]:
    """Return the installed packages that a module's file may belong to. An editable one has no files of its own."""
    candidates = distributions_by_module().get(top, [])
    return [d for d in candidates if path.is_relative_to(install_folder(d).resolve())]


def install_folder(distribution: importlib.metadata.Distribution) -> Path:
    return Path(str(distribution.locate_file("")))


def imported_names(node: ast.AST, package: str) -> list[str]:
    """Return the full names that a statement or a call may import. Some of them are not modules."""
    names: list[str] = []
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        base = "." * node.level + (node.module or "")
        separator = "." if node.module else ""
        names = [base] + [base + separator + alias.name for alias in node.names]
    elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
        function = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if function in ("import_module", "__import__", "run_module"):
            names = [str(node.args[0].value)]
    try:
        return [importlib.util.resolve_name(name, package) for name in names]
    except ImportError:
        return []  # a relative import outside a package


def find_specs(name: str, importer_folder: Path) -> Iterator[importlib.machinery.ModuleSpec]:
    """Find a module and the packages above it, without running any of them."""
    parts = name.split(".")
    try:
        spec = importlib.util.find_spec(parts[0])
    except (ImportError, ValueError):
        spec = None
    # The plugin may add its own folder to sys.path just before the import.
    spec = spec or find_in(parts[0], [str(importer_folder)])
    for part in parts[1:]:
        if spec is None:
            break
        yield spec
        spec = find_in(f"{spec.name}.{part}", list(spec.submodule_search_locations or []))
    if spec is not None:
        yield spec


def find_in(name: str, folders: list[str]) -> importlib.machinery.ModuleSpec | None:
    """Look for a module in some folders. importlib can do that only once a namespace package's parent is loaded."""
    paths = [Path(folder, name.rpartition(".")[2]) for folder in folders]
    for path in paths:
        for stem in (path / "__init__", path):
            for suffix in importlib.machinery.all_suffixes():
                if Path(f"{stem}{suffix}").is_file():
                    return importlib.util.spec_from_file_location(name, f"{stem}{suffix}")
    # A folder without __init__.py is a namespace package.
    spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(path) for path in paths if path.is_dir()]
    return spec if spec.submodule_search_locations else None
