<?xml version="1.0"?>
<package format="3">
  <name>mhc_retarget</name>
  <version>0.1.0</version>
  <description>From motion files to clips</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_msgs</exec_depend>
  <exec_depend>mhc_ros</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: clarabel, daqp, imageio_ffmpeg, pydrake,
       threadpoolctl, tyro, ufbx, uv -->
  <export><build_type>ament_python</build_type></export>
</package>
