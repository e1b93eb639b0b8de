if(NOT SPUR_TESTS)
  return()
endif()

foreach(program all_types choices guest load)
  spur_program(${program} SOURCES programs/${program}.c USES spur_trace Threads::Threads)
endforeach()
spur_program(tally SOURCES tally.c USES spur_shared)

add_library(plugin_shared MODULE programs/plugin.c)
add_library(plugin_static MODULE programs/plugin.c)
target_link_libraries(plugin_shared PRIVATE spur_trace)
target_link_libraries(plugin_static PRIVATE spur_trace_static)
target_link_options(plugin_static PRIVATE LINKER:-Bsymbolic)
set_target_properties(plugin_shared plugin_static PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

spur_unit_test(test_registry spur_recorder)
spur_unit_test(test_pool_pages spur_recorder)
spur_unit_test(test_generate spur_ctf)
foreach(module test_choosing test_compiling test_dynamic test_field_types test_gates
    test_good_guest test_load test_record_command)
  spur_python_test(${module})
endforeach()
