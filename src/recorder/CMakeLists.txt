spur_room(recorder SOURCES
  bell.c budget.c crowd.c event_walk.c field_classes.c filter_binding.c launch.c
  packet_format.c piece.c pool.c process.c processes.c recording.c registry.c server.c
  shared_memory.c store.c streams.c summary.c switchboard.c table_reader.c timebase.c trace_folder.c
  witness.c
  USES spur_ctf spur_filter Threads::Threads)
