# Lets a message package build against ROS 2 from pip wheels. With a real ROS it does nothing.
execute_process(
  COMMAND python3 -c "import ament_package as p, ros_wheels_bootstrapper; print(p.__path__[0], end='')"
  OUTPUT_VARIABLE ament_package_path RESULT_VARIABLE no_wheels ERROR_QUIET)
if(no_wheels)
  return()
endif()

# The wheels install under <prefix>/lib/python3.x/site-packages.
get_filename_component(wheel_prefix "${ament_package_path}/../../../.." ABSOLUTE)
list(APPEND CMAKE_PREFIX_PATH "${wheel_prefix}")
set(ENV{AMENT_PREFIX_PATH} "${wheel_prefix}")

# Their Python generator targets export include folders that the wheels do not contain.
function(forget_missing_includes)
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    if(target MATCHES "__rosidl_generator_py$")
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL forget_missing_includes)

# The wheels are for Python, and the C++ messages would be most of the build.
macro(leave_out_cpp)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endmacro()
