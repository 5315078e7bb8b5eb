<?xml version="1.0"?>
<package format="3">
  <name>mhc_sim</name>
  <version>0.1.0</version>
  <description>Digit in MuJoCo: the simulator, scenes, environments and evaluation</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_msgs</exec_depend>
  <exec_depend>mhc_ros</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>python3-imageio</exec_depend>
  <exec_depend>python3-joblib</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: gymnasium, mujoco -->
  <export><build_type>ament_python</build_type></export>
</package>
