# Compiler settings, and the functions that declare layers and embed text files.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # the static libraries are made from real objects
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(NOT CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN")
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # such as a cluster's MPI
endif()
# A project that fetches this one may name no build type, and would get slow loops.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
endif()

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 CL_TARGET_OPENCL_VERSION=120
                        CLSCHED_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
                    -Wno-format-nonliteral -Wno-missing-field-initializers
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
                    $<$<BOOL:${CLSCHED_WERROR}>:-Werror>)
# At -O2, GCC leaves loops of unknown length scalar. `omp simd` is only a hint, and needs no library.
add_compile_options(-ftree-vectorize -fopenmp-simd)
# A prefetch for writing; processors that lack it ignore it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mprfchw)
endif()
if(CLSCHED_SANITIZE)
  add_compile_options(-fsanitize=${CLSCHED_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLSCHED_SANITIZE})
endif()

# clsched_layer(NAME SOURCES file... [USES target...]) makes the static library clsched_NAME. The shared
# libraries are put together from these, and the tests link them directly to reach what is hidden.
function(clsched_layer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(clsched_${name} STATIC ${ARG_SOURCES})
  target_include_directories(clsched_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(clsched_${name} PUBLIC ${ARG_USES})
endfunction()

# clsched_embed(TARGET SYMBOL FILE) defines `const char SYMBOL[]` as the file's text.
function(clsched_embed target symbol file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output} -DSYMBOL=${symbol}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
