<?xml version="1.0"?>
<package format="3">
  <name>mhc_digit</name>
  <version>0.1.0</version>
  <description>The bridge to a real Digit, and an emulator of one</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_ros</exec_depend>
  <exec_depend>mhc_sim</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-platformdirs</exec_depend>
  <exec_depend>python3-websockets</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
