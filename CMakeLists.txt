cmake_minimum_required(VERSION 3.20)
project(spur VERSION 0.1.0 LANGUAGES C)

option(SPUR_TESTS "Build the tests (needs cmocka)" OFF)
option(SPUR_WERROR "Treat compiler warnings as errors" OFF)
option(SPUR_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(SPUR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)

include(cmake/Compiler.cmake)
include(cmake/Helpers.cmake)

foreach(room base model filter wire tracer ctf read export recorder cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${room}/CMakeLists.txt)
    add_subdirectory(src/${room})
  endif()
endforeach()

install(DIRECTORY include/spur TYPE INCLUDE)

if(SPUR_TESTS OR SPUR_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
