"""Execute the notebooks, whose asserts check what their prose claims."""

import argparse
import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

here = Path(__file__).parent
notebooks = {path.name.partition("-")[0]: path for path in sorted(here.glob("*.ipynb"))}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", nargs="?", type=Path, default=here, help="a folder (default: in place)")
parser.add_argument("--only", nargs="+", choices=notebooks, default=notebooks, help="their numbers")
options = parser.parse_args()
options.out.mkdir(parents=True, exist_ok=True)
os.environ["DICE10000_PROGRESS"] = "0"

for path in map(notebooks.get, options.only):
    print(f"running {path.name}", flush=True)
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=1200, record_timing=False).execute()
    nbformat.write(notebook, options.out / path.name)
