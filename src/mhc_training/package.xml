<?xml version="1.0"?>
<package format="3">
  <name>mhc_training</name>
  <version>0.1.0</version>
  <description>From clips to a policy</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_sim</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-joblib</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <!-- From pip, at the versions in pyproject.toml: mujoco, onnx, torch, tyro -->
  <export><build_type>ament_python</build_type></export>
</package>
