"""The MHC stack. Its arguments are the flags of `mhc up`, and it starts the same processes."""

from dataclasses import fields

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from launch import LaunchDescription
from mhc_controller.stack import Stack


def _processes(context):
    stack = Stack.from_texts(context.launch_configurations)
    environment = stack.environment()
    return [
        ExecuteProcess(
            cmd=command, name=name, additional_env=environment, output="screen", on_exit=Shutdown()
        )
        for name, command in stack.commands().items()
    ]


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(field.name, default_value=str(field.default))
        for field in fields(Stack)
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_processes)])
