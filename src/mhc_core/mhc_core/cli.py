"""The `mhc` command. Packages add verbs under the `mhc.verbs` entry point.

A verb is a function: its signature gives the flags, its docstring the help, and what it returns
the exit status. Its module imports heavy libraries inside the function, to keep `--help` quick.
If one flag sets the defaults of others, the function's `for_flags` returns it with those defaults.
"""

import ast
import atexit
import gc
import sys
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

from mhc_core.errors import MhcError

_EXTRA_OF = dict.fromkeys(("torch", "onnx", "tensorboard"), "train")
_EXTRA_OF |= dict.fromkeys(("pydrake", "clarabel", "scipy", "threadpoolctl", "uv"), "retarget")


def _summary(verb: EntryPoint) -> str:
    """Read from the source, since importing every package would take ten times as long."""
    package, *inner = verb.module.split(".")
    spec = find_spec(package)
    source = Path((spec and spec.origin) or "").parent.joinpath(*inner).with_suffix(".py")
    for node in ast.parse(source.read_bytes()).body if source.is_file() else ():
        if isinstance(node, ast.FunctionDef) and node.name == verb.attr:
            return (ast.get_docstring(node) or "").partition("\n")[0]
    return str(verb.load().__doc__).partition("\n")[0]


def _run(arguments: list[str]) -> int:
    verbs = {verb.name: verb for verb in entry_points(group="mhc.verbs")}
    if not arguments or arguments[0] in ("-h", "--help"):
        print("usage: mhc VERB [--help] ...\n\nOne learned whole-body controller for Digit.\n")
        for name, verb in sorted(verbs.items()):
            print(f"  {name:12} {_summary(verb)}")
        return 0
    name, *flags = arguments
    if name not in verbs:
        raise MhcError(f"unknown verb {name!r}; choose from {', '.join(sorted(verbs))}")
    import tyro

    settings = (tyro.conf.FlagCreatePairsOff,)
    verb = verbs[name].load()
    if hasattr(verb, "for_flags"):
        verb = verb.for_flags(flags)
    return tyro.cli(verb, prog=f"mhc {name}", args=flags, config=settings) or 0


def _skip_the_last_search() -> None:
    if "triton" not in sys.modules:  # which torch imports, and which would list all that it leaks
        gc.freeze()


def main(arguments: list[str] | None = None) -> int:
    # Imports make many objects and no garbage. Searching them is a sixth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(_skip_the_last_search)
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except (MhcError, OSError) as error:
        print(f"mhc: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        if error.name == "rclpy":
            advice = "this needs ROS 2"
        elif extra := _EXTRA_OF.get(error.name or ""):
            advice = f"run `make install`, or install this package with its [{extra}] extra"
        else:
            raise
        print(f"mhc: {error.name} is not installed: {advice}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
