pkg_check_modules(UUID REQUIRED IMPORTED_TARGET GLOBAL uuid)

spur_room(ctf SOURCES
  clock.c
  compile.c
  compile_source.c
  ctf2/field_classes.c
  ctf2/fragments.c
  ctf2/json.c
  ctf2/names.c
  ctf2/properties.c
  generate/ctf2.c
  generate/generator.c
  generate/tsdl.c
  decode.c
  field.c
  header_shape.c
  metadata.c
  packet.c
  packet_index.c
  packet_probe.c
  packet_scan.c
  parse/bind.c
  parse/draft.c
  parse/locate.c
  parse/packets.c
  parse/roles.c
  parse/source.c
  plan.c
  tsdl/attributes.c
  tsdl/blocks.c
  tsdl/compounds.c
  tsdl/enums.c
  tsdl/lexer.c
  tsdl/outline.c
  tsdl/parser.c
  tsdl/scalars.c
  tsdl/types.c
  wide_text.c
  USES spur_model PkgConfig::JSON_C PkgConfig::UUID)
