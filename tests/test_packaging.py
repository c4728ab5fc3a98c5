"""The wheel holds every source file."""

import ast
import os
import shutil
import subprocess
import zipfile

import networkx as nx
import pytest

from coordlab.agents.compiled import cached_jit

FOLDERS = ("agents", "cli", "experiments", "model", "viz")


def test_the_wheel_holds_every_source_file(root, tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("building the wheel needs uv")
    for name in FOLDERS:
        shutil.copytree(root / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(root / name, tmp_path)
    sources = {
        f"coordlab/{path.relative_to(tmp_path).as_posix()}"
        for name in FOLDERS
        for path in (tmp_path / name).rglob("*.*")
    }
    subprocess.run([uv, "build", "--wheel", "--quiet"], cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("coordlab/")
    } == sources


def test_no_files_import_each_other_in_a_circle(root):
    modules = {
        ".".join(("coordlab", *path.relative_to(root).with_suffix("").parts)).removesuffix(
            ".__init__"
        ): path
        for name in FOLDERS
        for path in (root / name).rglob("*.py")
    }
    imports = nx.DiGraph()
    for module, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for name in node.names if isinstance(node, ast.ImportFrom) else []:
                inner = f"{node.module}.{name.name}"
                imports.add_edge(module, inner if inner in modules else node.module)
    assert len(imports) > 100
    assert next(nx.simple_cycles(imports), None) is None


def test_code_compiles_where_it_cannot_be_kept():
    """As in a read-only install, Numba has no place for the cache of a function with no file."""
    assert cached_jit(eval("lambda x: x + 1"))(2) == 3
