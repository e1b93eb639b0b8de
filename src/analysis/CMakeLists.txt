spur_room(analysis SOURCES span_rule.c USES spur_read)
