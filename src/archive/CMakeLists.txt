spur_room(archive SOURCES
  archive.c
  class_builder.c
  crowd.c
  event_walk.c
  packet_format.c
  piece.c
  store.c
  streams.c
  trace_folder.c
  USES spur_ctf)
