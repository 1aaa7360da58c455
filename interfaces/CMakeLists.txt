cmake_minimum_required(VERSION 3.19)
project(body_tools_msgs)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(trajectory_msgs REQUIRED)

option(PYTHON_ONLY "Leave out the C++ type supports, which take most of the build's time" OFF)
if(PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

file(GLOB types RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${types} DEPENDENCIES geometry_msgs sensor_msgs std_msgs trajectory_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
