spur_room(filter SOURCES evaluate.c parse.c pattern.c USES spur_base)
