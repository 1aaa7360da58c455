# Given as CMAKE_PROJECT_INCLUDE. The ROS wheels' imported targets name folders and libraries that
# exist only on the machine that built them; this drops those. On a real ROS install it finds none.

function(body_tools_drop_absent_paths)
  get_property(targets DIRECTORY PROPERTY IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    foreach(property INTERFACE_INCLUDE_DIRECTORIES INTERFACE_LINK_LIBRARIES)
      get_target_property(entries ${target} ${property})
      if(entries)
        set(kept "")
        foreach(entry IN LISTS entries)
          if(NOT IS_ABSOLUTE "${entry}" OR EXISTS "${entry}")
            list(APPEND kept "${entry}")
          endif()
        endforeach()
        set_target_properties(${target} PROPERTIES ${property} "${kept}")
      endif()
    endforeach()
  endforeach()
endfunction()

cmake_language(DEFER CALL body_tools_drop_absent_paths)
