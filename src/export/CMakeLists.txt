pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf zlib)

spur_room(export SOURCES
  debug_info.c
  debug_info/binary.c
  debug_info/dwarf.c
  output.c
  text.c
  text/heading.c
  text/labels.c
  text/printer.c
  text/script.c
  text/style.c
  USES spur_read Threads::Threads PkgConfig::LIBDW)
