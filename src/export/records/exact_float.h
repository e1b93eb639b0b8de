/* Doubles as text that reads back as the same value. */
#pragma once

/*
 * Writes a finite value with the first of 15, 16 and 17 significant digits that is exact, less any
 * trailing zeros, and always with a point or an exponent. It may scribble on SPUR_DIGITS_ROOM
 * bytes. Returns the end of the text.
 */
char *spur_exact_float(char *out, double value);
