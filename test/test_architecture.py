import subprocess
import sys
from pathlib import Path


def test_the_controller_needs_no_heavy_library():
    code = "import sys, mhc_core.control.controller; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxruntime" in modules and not {"torch", "pydrake", "mujoco", "rclpy"} & set(modules)


def test_only_the_nodes_import_ros():
    modules = [
        ".".join(path.with_suffix("").parts[-path.parts[::-1].index("src") + 1 :])
        for path in Path(__file__).parents[1].glob("src/mhc_*/mhc_*/**/[!_]*.py")
        if not path.stem.endswith(("node", "connection", "messages", "recording"))
        and path.parent.name != "ros"
    ]
    assert {
        "mhc_training.trainer",
        "mhc_retarget.pipeline",
        "mhc_teleop.console.standalone",
    } <= set(modules)
    code = f"import sys; sys.modules.update(rclpy=None, mhc_msgs=None); import {', '.join(modules)}"
    subprocess.run([sys.executable, "-c", code], check=True)
