cmake_minimum_required(VERSION 3.20)
project(spur VERSION 0.1.0 LANGUAGES C)

option(SPUR_TESTS "Build the tests (needs cmocka)" OFF)
option(SPUR_BENCH "Build the benchmark's programs (needs LTTng-UST)" OFF)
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

foreach(room base model filter tracer ctf read export recorder cli)
  add_subdirectory(src/${room})
endforeach()
add_subdirectory(examples)
if(SPUR_BENCH)
  add_subdirectory(bench)
endif()

install(DIRECTORY include/spur TYPE INCLUDE)

if(SPUR_TESTS OR SPUR_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
