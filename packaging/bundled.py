"""The bundle's program. A comparison starts its workers by calling it as if it were Python."""

import multiprocessing
import runpy
import sys

from tensorstudio.cli import main

multiprocessing.freeze_support()  # PyInstaller's, which sees to the helpers of the standard library.
match sys.argv[1:]:
    case ["-m", "loky.backend.popen_loky_posix" as worker, *_]:
        del sys.argv[1:3]
        runpy.run_module(worker, run_name="__main__")
    case [*_, "-c", code] if code.startswith("from loky.backend.resource_tracker import main;"):
        exec(code)
    case _:
        sys.exit(main())
