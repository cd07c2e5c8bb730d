"""python -m tests.benchmarks [--photos FOLDER] [--phone FILE] [PART...]"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from msimg.runtime import threads
from msimg.runtime.jit.processor import has_wide_vectors

USUAL = "filters", "peers", "objects", "clustering", "paths"
PARTS = *USUAL, "cutouts", "large", "spreads", "gpu"

parser = argparse.ArgumentParser(description=f"The parts are {', '.join(PARTS)}.")
parser.add_argument("--photos", type=Path, help="a folder of colour photos; the samples by default")
parser.add_argument("--phone", type=Path, help="a large, smooth JPEG, such as a phone takes")
parser.add_argument("parts", nargs="*", default=USUAL)
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {min(unknown)}")

print(f"{threads.cores()} cores, vectors of {16 if has_wide_vectors() else 8} lanes")
for name in arguments.parts:
    print(f"\n== {name} ==", flush=True)
    main = importlib.import_module(f".{name}", __package__).main
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        if name in ("clustering", "spreads"):
            main()
        elif name == "filters":
            main(arguments.photos, Path(folder), arguments.phone)
        else:
            main(arguments.photos, Path(folder))
