# Only the service is linked, so that nothing can reach the file system or a port.
if(SPUR_FUZZ)
  spur_fuzzer(fuzz_control spur_daemon_service)
  target_sources(fuzz_control PRIVATE idle_engine.c)
endif()
