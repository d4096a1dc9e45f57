# find_package(vkgen CONFIG REQUIRED), with vkgen_DIR set to what `vkgen --cmake-dir` prints, gives:
#
#   vkgen_add_library(<target> PROJECT <dir> [FILTER <filter>...] [PREFIX <prefix>] [NO_TABLES] [OBJECT]
#                     [DEFINES <name>[=<value>]...] [OPTIONS <option>...])
#
# It adds a static library of the project's shaders and C tables, built in the binary folder. Linking it puts its
# headers on the include path. OPTIONS go to `vkgen build`. The target's VKGEN_OUT property is the output folder.
# The project's own outputs that are C or C++ are part of the library; NO_TABLES leaves out all else.
# OBJECT makes it an object library, so that an edit does not write every module into an archive again.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "vkgen needs CMake 3.21 or later, for depfiles with every generator")
endif()
cmake_policy(VERSION 3.21)

# The program that was installed with this file comes before any other, and runs on the host even in a cross build.
find_program(VKGEN_EXECUTABLE vkgen
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../Scripts"
        "${CMAKE_CURRENT_LIST_DIR}/../../.venv/bin"
  NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_FIND_ROOT_PATH
  DOC "The vkgen program that runs on the build host")
if(NOT VKGEN_EXECUTABLE)
  set(vkgen_FOUND FALSE)
  set(vkgen_NOT_FOUND_MESSAGE "The vkgen program is not on PATH; set VKGEN_EXECUTABLE")
  return()
endif()

function(vkgen_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_TABLES;OBJECT" "PROJECT;PREFIX" "FILTER;DEFINES;OPTIONS")
  if(NOT DEFINED arg_PROJECT OR DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: vkgen_add_library(target PROJECT dir [FILTER ...] [PREFIX p] [NO_TABLES] [OBJECT] "
      "[DEFINES ...] [OPTIONS ...])")
  endif()
  cmake_path(ABSOLUTE_PATH arg_PROJECT NORMALIZE OUTPUT_VARIABLE project)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}.vkgen")
  list(TRANSFORM arg_DEFINES PREPEND "-D")
  set(arguments ${arg_FILTER} ${arg_DEFINES} ${arg_OPTIONS})
  if(DEFINED arg_PREFIX)
    list(APPEND arguments --prefix "${arg_PREFIX}")
  endif()

  # The names of the C files follow from the variant files, so a change to those configures again.
  execute_process(COMMAND "${VKGEN_EXECUTABLE}" -C "${project}" build --for-cmake --out "${out}" ${arguments}
    OUTPUT_VARIABLE listing ERROR_VARIABLE errors RESULT_VARIABLE status ENCODING UTF-8)
  if(NOT status EQUAL 0)
    string(REPLACE "\n" "\n  " errors "  ${errors}")  # CMake reflows lines that are not indented
    message(FATAL_ERROR "vkgen failed on ${project} (${status}):\n${errors}")
  endif()
  string(REGEX MATCHALL "output [^\n]+" sources "${listing}")
  string(REGEX MATCHALL "input [^\n]+" inputs "${listing}")
  list(TRANSFORM sources REPLACE "^output " "")
  list(TRANSFORM sources PREPEND "${out}/")
  list(TRANSFORM inputs REPLACE "^input " "")
  list(APPEND inputs "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")  # an upgrade of vkgen replaces it
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  string(REGEX MATCHALL "\nglob [^\n]+" globs "${listing}")
  if(globs)
    list(TRANSFORM globs REPLACE "^\nglob " "")
    file(GLOB_RECURSE templates CONFIGURE_DEPENDS ${globs})
  endif()
  string(REGEX REPLACE "([[*?])" "[\\1]" literal "${project}")
  file(GLOB_RECURSE families CONFIGURE_DEPENDS "${literal}/variants/*.[yY]*[lL]")
  file(GLOB settings CONFIGURE_DEPENDS "${literal}/vkgen.y*ml")

  # For Make, older CMake adds each depfile to what it knew. A file that is gone would then run vkgen for ever.
  set(known_depends "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}_shaders.dir/compiler_depend.internal")

  # The manifest is touched as the sign of a finished run. The C files keep their times unless they change.
  add_custom_command(
    OUTPUT "${out}/manifest.json"
    BYPRODUCTS ${sources}
    COMMAND "${VKGEN_EXECUTABLE}" -C "${project}" build --out "${out}" --depfile "${out}.d" ${arguments}
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${known_depends}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${out}/manifest.json"
    DEPENDS ${inputs}
    DEPFILE "${out}.d"
    COMMENT "Generating the shaders of ${target}"
    VERBATIM)
  add_custom_target(${target}_shaders DEPENDS "${out}/manifest.json")

  list(FILTER sources INCLUDE REGEX "\\.(c|cc|cpp|cxx|h|hpp)$")
  set(folders c custom)
  if(arg_NO_TABLES)
    list(FILTER sources EXCLUDE REGEX "\\.vkgen/c/[^/]+$")
    set(folders custom)
  endif()
  if(arg_OBJECT)
    add_library(${target} OBJECT ${sources})
  else()
    add_library(${target} STATIC ${sources})
  endif()
  add_dependencies(${target} ${target}_shaders)
  foreach(folder IN LISTS folders)
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${out}/${folder}>")
  endforeach()
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF VKGEN_OUT "${out}")
  if(CMAKE_C_COMPILER_LOADED)
    target_compile_features(${target} PUBLIC c_std_99)
  else()
    list(FILTER sources INCLUDE REGEX "\\.c$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
