# What requests mean. It leaves all that touches the system to its user.
spur_room(daemon_service SOURCES
  channel_settings.c channels.c firing.c json.c listing.c names.c program_listing.c rotation.c
  rules.c service.c sessions.c snapshots.c tracking.c triggers.c
  USES spur_control spur_live)

spur_room(daemon SOURCES
  admission.c client.c clients.c daemon.c detach.c home.c live.c log.c
  $<TARGET_OBJECTS:spur_daemon_service>
  USES spur_control spur_live spur_recorder)

# The unit names the command's full path, and the prefix may be chosen only when installing.
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  get_filename_component(spur \"${CMAKE_INSTALL_BINDIR}/spur\" ABSOLUTE BASE_DIR \"\${prefix}\")
  set(unit \"\${prefix}/lib/systemd/system/spur.service\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/spur.service.in\" \"\$ENV{DESTDIR}\${unit}\" @ONLY)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${unit}\")")
