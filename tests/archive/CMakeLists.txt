# What a killed recording left, in the first version of the stored layout.
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/buffers-v1.tar.xz
  DESTINATION ${CMAKE_CURRENT_BINARY_DIR})

add_compile_definitions(SOUND_BUFFERS="${CMAKE_CURRENT_BINARY_DIR}/buffers-v1")
spur_fuzzer(fuzz_recovery spur_archive spur_read)

if(NOT SPUR_TESTS)
  return()
endif()

spur_program(drive_archive SOURCES drive.c made_up.c stop_points.c USES spur_archive)

spur_program(ticker SOURCES ticker.c USES spur_trace Threads::Threads)

spur_unit_test(test_live_mark spur_archive)
foreach(module test_archive_layout test_archive_history test_archive_kills test_archive_daemon)
  spur_python_test(${module})
endforeach()
