spur_room(analysis SOURCES
  carry.c
  edges.c
  hosts.c
  keeper.c
  key.c
  meaning.c
  span_rule.c
  spans.c
  threads.c
  tracker.c
  USES spur_read)
