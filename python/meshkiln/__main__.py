"""The `meshkiln` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait until the job had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["meshkiln", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
