<?xml version="1.0"?>
<package format="3">
  <name>mhc_bench</name>
  <version>0.1.0</version>
  <description>Benchmarks of the whole stack</description>
  <maintainer email="maintainers@example.org">MHC maintainers</maintainer>
  <license>MIT</license>
  <exec_depend>mhc_core</exec_depend>
  <exec_depend>mhc_controller</exec_depend>
  <exec_depend>mhc_sim</exec_depend>
  <exec_depend>mhc_retarget</exec_depend>
  <exec_depend>mhc_training</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
