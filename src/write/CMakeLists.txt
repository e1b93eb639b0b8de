spur_room(write IN_LIBSPUR SOURCES
  fxt_file.c
  fxt_framing.c
  fxt_records.c
  fxt_table.c
  output_file.c
  USES spur_ctf)
