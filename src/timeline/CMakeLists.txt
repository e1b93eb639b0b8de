spur_room(timeline SOURCES
  argument_plan.c
  arguments.c
  events.c
  flows.c
  fxt_shortcut.c
  fxt_sink.c
  json_sink.c
  output.c
  record_copy.c
  scheduling.c
  span_records.c
  targets.c
  value_text.c
  USES spur_analysis spur_export spur_write)
