spur_room(convert SOURCES
  ctf/carried.c
  ctf/copying.c
  ctf/folders.c
  ctf/identities.c
  ctf/losses.c
  ctf/outlet.c
  ctf/source_packet.c
  ctf/target.c
  destination.c
  job.c
  names.c
  pieces.c
  recast/choices.c
  recast/fields.c
  recast/framing.c
  recast/leaves.c
  recast/locations.c
  recast/trace.c
  recast/values.c
  replaceable.c
  sieve.c
  USES spur_analysis spur_read spur_timeline spur_write)
