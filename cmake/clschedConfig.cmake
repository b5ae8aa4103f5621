# For find_package(clsched). `COMPONENTS ops` insists on clsched::ops.
include(${CMAKE_CURRENT_LIST_DIR}/clschedTargets.cmake)

foreach(clsched_component ${clsched_FIND_COMPONENTS})
  if(TARGET clsched::${clsched_component})
    set(clsched_${clsched_component}_FOUND TRUE)
  elseif(clsched_FIND_REQUIRED_${clsched_component})
    set(clsched_FOUND FALSE)
    set(clsched_NOT_FOUND_MESSAGE "this clsched was built without ${clsched_component}")
  endif()
endforeach()
