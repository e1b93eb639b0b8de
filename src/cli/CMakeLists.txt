add_executable(spur
  main.c
  messages.c)
target_link_libraries(spur PRIVATE
  spur_base)
install(TARGETS spur)
