spur_room(recorder SOURCES
  bell.c budget.c field_classes.c filter_binding.c launch.c pool.c process.c processes.c
  recording.c registry.c server.c shared_memory.c summary.c switchboard.c table_reader.c timebase.c
  witness.c
  USES spur_archive spur_filter Threads::Threads)
