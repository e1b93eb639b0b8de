if(NOT SPUR_TESTS)
  return()
endif()

spur_program(speaker SOURCES speaker.c USES spur_trace Threads::Threads)
foreach(module test_follow test_live_client test_live_server)
  spur_python_test(${module})
endforeach()
set_tests_properties(test_live_client PROPERTIES RESOURCE_LOCK lttng)
