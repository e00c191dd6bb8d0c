"""The command-line entry point of the benchmarks. Suites that open the window need a display."""

import argparse
import compileall
import importlib
import secrets
import warnings
from pathlib import Path

SUITES = {
    "peers": "each target beside its fastest peer, on the stated shape and on fresh ones",
    "wide": "every feature through Python, the command line and the window, at many sizes",
    "model_selection": "the accuracy of choosing the method and k, and the speed of Find clusters",
    "structure": "how often noise is called structure, and blobs get their true k",
    "scale": "the largest inputs, beside a tenth of their rows",
    "responsiveness": "stalls, Cancel, and the answer to sliders and the brush",
    "first_launch": "the start with an empty kernel cache, and the one after",
}

if __name__ == "__main__":
    epilog = "\n".join(f"  {name:17}{description}" for name, description in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", nargs="?", default="peers", choices=SUITES)
    parser.add_argument("--only", default="", help="a pattern that the rows' names must match")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000), help="of fresh data")
    parser.add_argument("--suite-directory", type=Path, help="the labelled data sets")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # Compile the bytecode in advance, as pip does, so that startup times do not include it.
    compileall.compile_dir(Path(__file__).parents[1] / "clusterviz", quiet=1)
    importlib.import_module(f"benchmarks.{options.suite}").main(options)
