spur_room(recorder SOURCES
  bell.c budget.c cache.c card_access.c engine.c fault_guard.c field_classes.c filter_binding.c launch.c
  members.c pool.c pool_pages.c process.c processes.c programs.c recording.c registry.c requests.c
  rules.c server.c shared_memory.c solo.c state_replay.c stored_operands.c strays.c summary.c switchboard.c
  table_reader.c tenancy.c timebase.c users.c watch.c witness.c
  USES spur_archive spur_ctf spur_filter Threads::Threads)
