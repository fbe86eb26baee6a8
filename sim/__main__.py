import os
import sys

# `python -m` puts the current folder first, where a user's random.py would hide the library's.
if sys.path and sys.path[0] == os.getcwd():  # noqa: PTH109
    sys.path.append(sys.path.pop(0))

from sim.cli.main import main

sys.exit(main())
