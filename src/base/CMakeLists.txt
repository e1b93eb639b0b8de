spur_room(base SOURCES
  arena.c
  buffer.c
  error.c
  file.c
  map.c
  read_at.c)
