spur_room(write IN_LIBSPUR SOURCES
  buffers.c
  compile.c
  encoder.c
  events.c
  fxt_dictionary.c
  fxt_file.c
  fxt_framing.c
  fxt_records.c
  header_forms.c
  leaves.c
  output_file.c
  packets.c
  run.c
  trace_files.c
  USES spur_ctf)
