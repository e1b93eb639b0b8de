spur_room(model SOURCES
  field_class.c
  trace_class.c
  visitor.c
  USES spur_base)
