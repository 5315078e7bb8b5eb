<?xml version="1.0"?>
<package format="3">
  <name>mhc_teleop</name>
  <version>0.1.0</version>
  <description>From people to directives: gamepad, VR and the browser console</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_msgs</exec_depend>
  <exec_depend>mhc_retarget</exec_depend>
  <exec_depend>mhc_ros</exec_depend>
  <exec_depend>mhc_sim</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>python3-imageio</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-websockets</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: mujoco, sdl2 -->
  <export><build_type>ament_python</build_type></export>
</package>
