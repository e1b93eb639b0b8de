pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf zlib)

spur_room(export SOURCES
  debug_info.c
  debug_info/binary.c
  debug_info/dwarf.c
  USES spur_base PkgConfig::LIBDW)
