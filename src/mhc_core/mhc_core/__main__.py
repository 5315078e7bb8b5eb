import sys

from mhc_core.cli import main

sys.exit(main())
