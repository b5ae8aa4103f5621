# A layer uses only those before it. Layers above the runtime reach it through the public headers alone.

# clsched_library(NAME ALIAS WHOLE layer... PARTS layer... NEEDS flag...) makes the shared library NAME and the
# static NAME-static, also known as clsched::ALIAS and clsched::ALIAS_static. Each holds the whole layers, and
# what those use of the others.
function(clsched_library name alias)
  cmake_parse_arguments(ARG "" "" "WHOLE;PARTS;NEEDS" ${ARGN})
  list(TRANSFORM ARG_WHOLE REPLACE .+ "$<TARGET_OBJECTS:clsched_\\0>" OUTPUT_VARIABLE objects)
  list(TRANSFORM ARG_PARTS REPLACE .+ "$<TARGET_FILE:clsched_\\0>" OUTPUT_VARIABLE archives)
  list(TRANSFORM ARG_WHOLE PREPEND clsched_ OUTPUT_VARIABLE layers)

  add_library(${name} SHARED ${objects})
  target_link_libraries(${name} PRIVATE ${layers})
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${alias} VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})

  # An archive's hidden names would still clash with a program's own, so it is one object in which they are local.
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_LINKER} -r -o ${object} ${objects} ${archives}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${object}
    DEPENDS ${layers} ${archives}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}-static STATIC ${object})
  target_link_libraries(${name}-static INTERFACE ${ARG_NEEDS})
  set_target_properties(${name}-static PROPERTIES EXPORT_NAME ${alias}_static OUTPUT_NAME ${name}
                                                  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  set_target_properties(${name} PROPERTIES clsched_needs "${ARG_NEEDS}")

  foreach(target ${name} ${name}-static)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  endforeach()
  add_library(clsched::${alias} ALIAS ${name})
  add_library(clsched::${alias}_static ALIAS ${name}-static)
endfunction()

foreach(layer base device plan runtime array)
  add_subdirectory(${layer})
endforeach()
clsched_library(clsched clsched WHOLE runtime array_api PARTS array plan device base
                NEEDS ${OpenCL_LIBRARY} -pthread -lm)

if(with_ops)
  foreach(layer io ops graph)
    add_subdirectory(${layer})
  endforeach()
  get_property(flags GLOBAL PROPERTY clsched_found_flags)
  clsched_library(clsched-ops ops WHOLE graph PARTS ops io array device base NEEDS ${flags} ${CLSCHED_CLFFT})
  target_link_libraries(clsched-ops PUBLIC clsched)
  target_link_libraries(clsched-ops-static INTERFACE clsched-static)
endif()
