add_executable(spur
  check.c
  convert.c
  convert_amounts.c
  convert_options.c
  daemon.c
  index.c
  info.c
  inspection.c
  main.c
  messages.c
  record.c
  recover.c
  print.c
  print_live.c
  print_options.c
  print_output.c
  print_records.c
  reading.c)
target_link_libraries(spur PRIVATE
  spur_base
  spur_convert
  spur_live
  spur_daemon
  spur_recorder
  spur_export)
add_subdirectory(session)
install(TARGETS spur)
