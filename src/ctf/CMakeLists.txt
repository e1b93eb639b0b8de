pkg_check_modules(UUID REQUIRED IMPORTED_TARGET GLOBAL uuid)

spur_room(ctf SOURCES
  ctf2/field_classes.c
  ctf2/fragments.c
  ctf2/json.c
  ctf2/properties.c
  metadata.c
  parse/bind.c
  parse/draft.c
  parse/locate.c
  parse/packets.c
  parse/roles.c
  parse/source.c
  tsdl/attributes.c
  tsdl/blocks.c
  tsdl/compounds.c
  tsdl/enums.c
  tsdl/lexer.c
  tsdl/outline.c
  tsdl/parser.c
  tsdl/scalars.c
  tsdl/types.c
  USES spur_model PkgConfig::JSON_C PkgConfig::UUID)
