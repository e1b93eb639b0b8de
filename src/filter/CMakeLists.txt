spur_room(filter IN_LIBSPUR SOURCES evaluate.c parse.c pattern.c USES spur_base)
