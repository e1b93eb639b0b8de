if(NOT SPUR_TESTS)
  return()
endif()

spur_program(emitter SOURCES emitter.c USES spur_trace Threads::Threads)

spur_unit_test(test_control_library spur_shared PkgConfig::JSON_C)
target_compile_definitions(test_control_library PRIVATE SPUR_COMMAND="$<TARGET_FILE:spur>")
foreach(module test_daemon_clients test_daemon_process test_daemon_sessions test_daemon_triggers
    test_daemon_trust)
  spur_python_test(${module})
endforeach()
