spur_room(fxt IN_LIBSPUR SOURCES
  input.c
  names.c
  parse.c
  reader.c
  tables.c
  USES spur_base PkgConfig::COMPRESSION)
