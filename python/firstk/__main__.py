"""The firstk command, which is the program that lies beside this file."""

import os
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # The program reads Parquet and URLs through this Python.
    os.environ["FIRSTK_PYTHON"] = sys.executable
    os.execv(Path(__file__).with_name("firstk"), ["firstk", *sys.argv[1:]])


if __name__ == "__main__":
    main()
