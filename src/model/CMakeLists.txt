spur_room(model IN_LIBSPUR SOURCES
  field_class.c
  trace_class.c
  visitor.c
  USES spur_base)
