spur_room(read IN_LIBSPUR SOURCES
  classes.c
  cursor.c
  fill.c
  find.c
  gather.c
  lane.c
  lane_file.c
  lane_reports.c
  moment.c
  pool.c
  reader.c
  selector.c
  settle.c
  share.c
  stray.c
  values.c
  USES spur_ctf spur_filter spur_fxt)
