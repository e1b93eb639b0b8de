if(NOT SPUR_TESTS)
  return()
endif()

# The tracer once more, with its stop points.
get_target_property(tracer_sources spur_tracer SOURCES)
list(TRANSFORM tracer_sources PREPEND ${PROJECT_SOURCE_DIR}/src/tracer/)
spur_program(subject SOURCES subject.c misdeeds.c ${tracer_sources} USES Threads::Threads)
target_compile_definitions(subject PRIVATE SPUR_STOP_POINTS)
spur_program(driver SOURCES driver.c USES spur_recorder)

foreach(module test_engine_programs test_engine_races test_engine_recordings test_engine_trust)
  spur_python_test(${module})
endforeach()
