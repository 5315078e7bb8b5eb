"""The MHC stack. Its arguments are the flags of `mhc up`, and it starts the same nodes."""

from dataclasses import fields

from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnExecutionComplete
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from mhc_controller.lock import claim
from mhc_controller.processes import failure
from mhc_controller.stack import Stack
from mhc_core.errors import MhcError
from mhc_ros.executable import GRACE_SECONDS, find_node


def _node(stack, name, parameters):
    typed = {
        key: ParameterValue(value, value_type=type(value)) for key, value in parameters.items()
    }
    node = Node(
        package=find_node(name).module.partition(".")[0],
        executable=name,
        namespace=stack.namespace.strip("/") or None,
        parameters=[stack.params] * bool(stack.params) + [typed] * bool(typed),
        remappings=stack.remappings(),
        additional_env=stack.environment(),
        sigterm_timeout=str(GRACE_SECONDS),
        output="screen",
    )

    def end_the_stack(_event, context):
        # Only an exception makes `ros2 launch` exit with a failure. It stops the other nodes too.
        if text := failure(name, node.return_code, unasked=not context.is_shutdown):
            raise MhcError(text)
        return None if context.is_shutdown else Shutdown(reason=f"the {name} ended")

    ending = OnExecutionComplete(target_action=node, on_completion=end_the_stack)
    return [RegisterEventHandler(ending), node]


def _stack(context):
    stack = Stack.from_texts(context.launch_configurations)
    stack.check()
    claim(f"{context.launch_configurations.get('ros_namespace', '')}/{stack.namespace}")
    return [action for name, given in stack.nodes().items() for action in _node(stack, name, given)]


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(f.name, default_value=str(f.default), description=f.metadata["help"])
        for f in fields(Stack)
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_stack)])
