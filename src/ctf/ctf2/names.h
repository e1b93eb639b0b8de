/* CTF 2's words for the model's enumerations. Each list is in the enum's order and ends in NULL. */
#pragma once

extern const char *const spur_ctf2_scope_names[];
extern const char *const spur_ctf2_role_names[]; /* by bit */
extern const char *const spur_ctf2_encoding_names[];
