"""Runs a launch file where `ros2 launch` cannot be had: `launch_stand_in.py FILE NAME:=VALUE...`.

It has the little of `launch` and `launch_ros` that ours uses. Like them, it reads the file with
this interpreter, starts `lib/PACKAGE/EXECUTABLE` from AMENT_PREFIX_PATH, and exits with a failure
only if the launch file raises.
"""

import json
import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace


class Node(SimpleNamespace):
    def start(self):
        prefixes = os.environ["AMENT_PREFIX_PATH"].split(os.pathsep)
        paths = (Path(prefix, "lib", self.package, self.executable) for prefix in prefixes)
        command = [next(path for path in paths if path.exists()), "--ros-args"]
        for given in self.parameters:
            if isinstance(given, dict):
                command += [word for item in given.items() for word in ("-p", ":=".join(item))]
            else:
                command += ["--params-file", given]
        for rule in [("__ns", f"/{self.namespace or ''}"), *self.remappings]:
            command += ["-r", ":=".join(rule)]
        self.process = subprocess.Popen(command, env=os.environ | self.additional_env)

    @property
    def return_code(self):
        return self.process.poll()


def _load(path):
    offered = SimpleNamespace(
        LaunchDescription=list,
        DeclareLaunchArgument=lambda name, default_value, description: {name: default_value},
        OpaqueFunction=lambda function: function,
        RegisterEventHandler=lambda handler: handler,
        OnExecutionComplete=SimpleNamespace,
        Shutdown=dict,
        Node=Node,
        ParameterValue=lambda value, value_type: json.dumps(value),
    )
    modules = (
        "launch",
        "launch.actions",
        "launch.event_handlers",
        "launch_ros.actions",
        "launch_ros.parameter_descriptions",
    )
    sys.modules.update(dict.fromkeys(modules, offered))
    return runpy.run_path(path)["generate_launch_description"]()


def main(path, *arguments):
    *declared, expand = _load(path)
    texts = {name: text for argument in declared for name, text in argument.items()}
    texts.update(argument.split(":=", 1) for argument in arguments)
    context = SimpleNamespace(launch_configurations=texts, is_shutdown=False)
    actions = expand(context)
    nodes = [action for action in actions if isinstance(action, Node)]
    handlers, status = [action for action in actions if not isinstance(action, Node)], 0
    for node in nodes:
        node.start()
    while handlers:
        time.sleep(0.02)
        for handler in [one for one in handlers if one.target_action.return_code is not None]:
            handlers = [one for one in handlers if one is not handler]
            try:
                ends = handler.on_completion(None, context)
            except Exception as error:
                print(error, file=sys.stderr)
                ends = status = 1
            if ends:
                context.is_shutdown = True
                for node in nodes:
                    node.process.send_signal(signal.SIGINT)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
