spur_room(read SOURCES
  classes.c
  cursor.c
  fill.c
  find.c
  gather.c
  lane.c
  lane_file.c
  lane_reports.c
  moment.c
  pool.c
  reader.c
  selector.c
  settle.c
  share.c
  stray.c
  values.c
  USES spur_ctf spur_filter)

# libspur. Only what <spur/read.h> declares is visible.
add_library(spur_shared SHARED $<TARGET_OBJECTS:spur_read>)
target_link_libraries(spur_shared PRIVATE spur_ctf spur_filter)
target_link_options(spur_shared PRIVATE -Wl,-Bsymbolic-functions)
set_target_properties(spur_shared PROPERTIES
  OUTPUT_NAME spur VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(spur_static STATIC)
foreach(room base model filter ctf read)
  target_sources(spur_static PRIVATE $<TARGET_OBJECTS:spur_${room}>)
endforeach()
target_link_libraries(spur_static INTERFACE PkgConfig::JSON_C PkgConfig::UUID)
set_target_properties(spur_static PROPERTIES OUTPUT_NAME spur)

file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(spur.pc.in spur.pc @ONLY)
install(TARGETS spur_shared spur_static)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/spur.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The same for programs that are built against the build tree.
file(RELATIVE_PATH pc_to_include ${PROJECT_BINARY_DIR}/lib/pkgconfig ${PROJECT_SOURCE_DIR}/include)
configure_file(spur.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/spur.pc @ONLY)
