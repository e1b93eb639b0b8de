spur_room(write IN_LIBSPUR SOURCES
  buffers.c
  compile.c
  ctf_classes.c
  ctf_writer.c
  encoder.c
  events.c
  field_place.c
  field_rules.c
  fields.c
  fxt_dictionary.c
  fxt_events.c
  fxt_file.c
  fxt_framing.c
  fxt_records.c
  header_forms.c
  layout.c
  leaves.c
  output_file.c
  packets.c
  run.c
  trace_files.c
  USES spur_read)
