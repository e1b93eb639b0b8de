if(SPUR_TESTS)
  pkg_check_modules(LTTNG_UST IMPORTED_TARGET lttng-ust)
endif()

# Without LTTng-UST these programs are missing, and their tests skip.
if(SPUR_TESTS AND LTTNG_UST_FOUND)
  # They are the peer's input, not under test, so they are built the same way in every tree.
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "-g;-O2" LINK_OPTIONS "-Wl,--build-id")
  include_directories(${CMAKE_CURRENT_SOURCE_DIR})
  foreach(name lttng_program lttng_program_fixed)
    spur_program(${name} SOURCES lttng_program.c USES PkgConfig::LTTNG_UST ${CMAKE_DL_LIBS})
  endforeach()
  target_link_options(lttng_program_fixed PRIVATE -no-pie)
  add_library(lttng_plugin MODULE lttng_plugin.c)
  target_link_libraries(lttng_plugin PRIVATE PkgConfig::LTTNG_UST)
  set_target_properties(lttng_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

spur_python_test(test_peer_lttng)
spur_python_test(test_peer_barectf)
spur_python_test(test_peer_perf)
if(SPUR_TESTS)
  set_tests_properties(test_peer_lttng PROPERTIES RESOURCE_LOCK lttng)
endif()
