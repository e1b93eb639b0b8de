spur_room(model SOURCES
  field_class.c
  trace_class.c
  USES spur_base)
