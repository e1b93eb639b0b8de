spur_room(convert SOURCES
  destination.c
  job.c
  pieces.c
  replaceable.c
  USES spur_analysis spur_read)
if(EXISTS ${PROJECT_SOURCE_DIR}/src/timeline/CMakeLists.txt)
  target_link_libraries(spur_convert PUBLIC spur_timeline)
  target_compile_definitions(spur_convert PRIVATE SPUR_HAS_TIMELINE)
endif()
