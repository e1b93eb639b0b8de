add_executable(spur
  check.c
  index.c
  info.c
  inspection.c
  main.c
  messages.c
  record.c
  print.c
  print_options.c
  reading.c)
target_link_libraries(spur PRIVATE
  spur_base
  spur_recorder
  spur_export)
install(TARGETS spur)
