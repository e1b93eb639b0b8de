spur_fuzzer(fuzz_control spur_daemon)
if(SPUR_FUZZ)
  target_sources(fuzz_control PRIVATE idle_engine.c)
endif()
