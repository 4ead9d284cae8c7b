"""`python -m tensorstudio` is the `tensorstudio` command."""

import sys

from tensorstudio.cli import main

sys.exit(main())
