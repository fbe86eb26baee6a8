"""Execute the notebooks: in place, or into the folder given."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

here = Path(__file__).parent
out = Path(sys.argv[1]) if sys.argv[1:] else here
out.mkdir(parents=True, exist_ok=True)
os.environ["DICE10000_PROGRESS"] = "0"

for path in sorted(here.glob("*.ipynb")):
    print(f"running {path.name}", flush=True)
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=1200, record_timing=False).execute()
    nbformat.write(notebook, out / path.name)
