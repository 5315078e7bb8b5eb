<?xml version="1.0"?>
<package format="3">
  <name>mhc_ros</name>
  <version>0.1.0</version>
  <description>What every node needs from ROS 2: messages, the node base and bags</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: rosbags -->
  <export><build_type>ament_python</build_type></export>
</package>
