<?xml version="1.0"?>
<package format="3">
  <name>mhc_bench</name>
  <version>0.1.0</version>
  <description>Benchmarks of MHC</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_controller</exec_depend>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_digit</exec_depend>
  <exec_depend>mhc_msgs</exec_depend>
  <exec_depend>mhc_retarget</exec_depend>
  <exec_depend>mhc_ros</exec_depend>
  <exec_depend>mhc_sim</exec_depend>
  <exec_depend>mhc_teleop</exec_depend>
  <exec_depend>mhc_training</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-websockets</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: gymnasium, mujoco -->
  <export><build_type>ament_python</build_type></export>
</package>
