<?xml version="1.0"?>
<package format="3">
  <name>mhc_controller</name>
  <version>0.1.0</version>
  <description>What users launch: the controller, the actions, the stack and RosClient</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_digit</exec_depend>
  <exec_depend>mhc_msgs</exec_depend>
  <exec_depend>mhc_retarget</exec_depend>
  <exec_depend>mhc_ros</exec_depend>
  <exec_depend>mhc_sim</exec_depend>
  <exec_depend>mhc_teleop</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: tyro -->
  <export><build_type>ament_python</build_type></export>
</package>
