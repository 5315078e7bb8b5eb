cmake_minimum_required(VERSION 3.19)
project(mhc_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/ControllerStatus.msg msg/MotionDirective.msg msg/PdCommand.msg msg/RobotState.msg srv/Push.srv
  DEPENDENCIES std_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
