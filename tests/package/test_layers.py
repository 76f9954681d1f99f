"""The code has the layers that docs/architecture.md gives it, and no circle of imports."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAYERS = re.findall(r"(?m)^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text("utf-8"))


def modules(folder, pattern, index):
    """Each file's text by its path of modules. That of an `index` file is its folder's."""
    paths = {file: file.relative_to(folder).with_suffix("").parts for file in folder.rglob(pattern)}
    return {path[:-1] if path[-1] == index else path: file.read_text("utf-8") for file, path in paths.items()}


RUST = {
    path: re.sub(r"//.*", "", text.partition("#[cfg(test)]\nmod tests {")[0])
    for path, text in modules(ROOT / "src", "*.rs", "mod").items()
    if path[-1] not in ("lib", "tests")
}


def paths_in(module, start):
    """The absolute paths in the parts of a Rust module that match `start`."""
    text, braces = RUST[module], r"((?:\w+::)+)\{([^{}]*)\}"
    while re.search(braces, text):
        text = re.sub(
            braces, lambda found: ",".join(found[1] + each.strip() for each in found[2].split(",")), text
        )
    for written in re.findall(r"\w+(?:::\w+)+", " ".join(re.findall(start, text))):
        head, *rest = parts = written.split("::")
        ups = parts.count("super")
        if head == "crate":
            yield tuple(rest)
        elif ups or (*module, head) in RUST:
            yield (*module[: len(module) - ups], *parts[ups:])


def home(path):
    """The module that defines an item, through any re-exports."""
    module = next(path[:end] for end in range(len(path), 0, -1) if path[:end] in RUST)
    exported = {each[-1]: each for each in paths_in(module, r"pub(?:\(\w+\))? use [^;]+")}
    name = "".join(path[len(module) :][:1])
    return home(exported[name]) if name in exported else module


def rust_imports():
    is_not_exported = r"(?m)^(?!pub(?:\(\w+\))? use ).*"
    used = {module: set(paths_in(module, is_not_exported)) for module in RUST}
    return {
        module: {home(path) for path in paths if path[:1] in RUST} - {module}
        for module, paths in used.items()
    }


def test_rust_uses_only_lower_layers_and_has_no_circle():
    imports = rust_imports()
    assert ("input", "label") in imports["metrics", "metric"]
    for module, used in imports.items():
        assert all(LAYERS.index(other[0]) >= LAYERS.index(module[0]) for other in used), module
        families = {each[1] for each in (module, *used) if each[0] == "metrics" and len(each) > 2}
        assert module[0] != "metrics" or len(module) < 3 or len(families) == 1, module
        assert module[0] == "python" or "pyo3" not in RUST[module], module
    TopologicalSorter(imports).prepare()


def test_the_facade_has_no_circle():
    imports, package = {}, ROOT / "python/lodestar_metrics"
    for module, text in modules(package, "*.py", "__init__").items():
        folder = module if package.joinpath(*module).is_dir() else module[:-1]
        imports[module] = {
            (*folder[: len(folder) + 1 - node.level], *(node.module or name.name).split("."))
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.ImportFrom) and node.level
            for name in node.names
        }
    assert ("_dask", "silhouette") in imports["_silhouette",]
    TopologicalSorter(imports).prepare()
